import { plainValue } from './diff/representatives';
import { Door, Literals, Part, Request, withoutPort } from './routers/router';

/** Stands for any query parameter, to show whether a redirect keeps the query. */
const SOME_PARAMETER: Part = 'query:q';
const SOME_VALUE: Literals = { exact: ['1'] };

export type Parts = ReadonlyMap<Part, string | undefined>;

/** One request. The parts that it does not list have their plain values. */
export interface ConcreteRequest extends Door {
  readonly tls: boolean;
  readonly parts: Parts;
}

export function valueOf(parts: Parts, part: Part): string | undefined {
  return parts.has(part) ? parts.get(part) : part === 'sni' ? withoutPort(valueOf(parts, 'host')!).replace(/\.$/, '') : plainValue(part);
}

export function fieldsOf(parts: Parts, kind: 'header' | 'query'): [string, string][] {
  return [...parts].flatMap(([part, value]): [string, string][] => (part.startsWith(`${kind}:`) && value !== undefined ? [[part.slice(kind.length + 1), value]] : []));
}

/** The request as routers read it. */
export function asRequest({ address, port, tls, parts }: ConcreteRequest, onRead?: (part: Part, literals?: Literals) => void): Request {
  return {
    address,
    port,
    tls,
    read(part, literals) {
      onRead?.(part === 'sni' && !parts.has(part) ? 'host' : part, literals);
      return valueOf(parts, part);
    },
    search() {
      onRead?.(SOME_PARAMETER, SOME_VALUE);
      return searchOf(parts);
    },
  };
}

function searchOf(parts: Parts): string {
  const query = new URLSearchParams(fieldsOf(parts, 'query')).toString();
  return query && `?${query}`;
}

export function urlOf({ port, tls, parts }: ConcreteRequest): string {
  const name = (tls && valueOf(parts, 'sni')) || withoutPort(valueOf(parts, 'host')!);
  return `${tls ? 'https' : 'http'}://${name}${port === (tls ? 443 : 80) ? '' : `:${port}`}${valueOf(parts, 'path')}${searchOf(parts)}`;
}

/** A command that sends the request. What curl cannot choose is in a comment after it. */
export function curlOf(request: ConcreteRequest): string {
  const { address, port, tls, parts } = request;
  const quote = (text: string): string => (/^[\w./:@=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const [url, host, method] = [urlOf(request), valueOf(parts, 'host')!, valueOf(parts, 'method')!];
  const remarks = [parts.has('source') && `from ${parts.get('source')}`, tls && parts.get('sni') === '' && 'with no SNI'].filter(Boolean);
  return [
    'curl',
    ...method === 'GET' ? [] : ['-X', quote(method)],
    ...address ? ['--connect-to', quote(`::${address.includes(':') ? `[${address}]` : address}:${port}`)] : [],
    ...url.split('/')[2] === host ? [] : ['-H', quote(`Host: ${host}`)],
    ...fieldsOf(parts, 'header').flatMap(([name, value]) => ['-H', quote(`${name}: ${value}`)]),
    ...(/[[\]{}]/.test(url) ? ['--globoff'] : []),
    quote(url),
    ...remarks.length > 0 ? [`# ${remarks.join(', ')}`] : [],
  ].join(' ');
}
