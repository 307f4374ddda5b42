import { basename } from 'path';
import { Conditions } from './conditions';
import { Samples } from './samples';
import { begins, Directive, Section } from '../../haproxy-cfg/parse';
import { byHostOrWildcard } from '../routers/ingress';
import { hostLiterals, Literals, Request, serviceName, Weighted } from '../routers/router';

/** Directives that can send a request elsewhere or change it, and that the model does not follow. */
const NOT_MODELLED = /^(?:use-server|dispatch|use-fcgi-app|http-after-response|option transparent|filter (?!compression|trace|cache)|req[a-z]+ |rsp[a-z]+ |block )/;

export interface Server extends Weighted {
  readonly host: string;
  /** Missing where it is the one that the client used. */
  readonly port?: number;
  readonly words: string[];
}

/** The directives of a frontend, backend or listen section, sorted by when HAProxy runs them. */
export class Proxy {
  public readonly conditions: Conditions;
  public readonly isHttp: boolean;
  public readonly connectionRules: Directive[];
  public readonly contentRules: Directive[];
  public readonly requestRules: Directive[];
  public readonly redirects: Directive[];
  public readonly responseRules: Directive[];
  public readonly switches: Directive[];
  public readonly notModelled: Directive[];
  public readonly servers: Server[];
  /** The paths that HAProxy answers itself. */
  public readonly ownPages: Literals;

  constructor(public readonly section: Section, samples: Samples) {
    const chain = (one: Section | undefined): Directive[] => (one ? [...chain(one.defaults), ...one.directives] : []);
    const all = chain(section);
    const lines = (...start: string[]): Directive[] => all.filter((directive) => begins(directive, ...start));
    this.conditions = new Conditions(section, samples);
    this.isHttp = lines('mode').at(-1)?.words[1] === 'http';
    this.connectionRules = [...lines('tcp-request', 'connection'), ...lines('tcp-request', 'session')];
    this.contentRules = lines('tcp-request', 'content');
    this.requestRules = lines('http-request');
    this.redirects = lines('redirect');
    this.responseRules = lines('http-response');
    this.switches = [...lines('use_backend'), ...lines('default_backend').slice(-1)];
    this.notModelled = all.filter(({ words, conditional, usesEnvironment }) => NOT_MODELLED.test(words.join(' '))
      || (/^server/.test(words[0]) && (conditional || (usesEnvironment && !words[2]?.includes('HAPROXY_NAMESPACE')))));

    const statsUri = lines('stats').length > 0 && this.isHttp ? [lines('stats', 'uri').at(-1)?.words[2] ?? '/haproxy?stats'] : [];
    this.ownPages = { exact: lines('monitor-uri').map(({ words }) => words[1]), prefixes: statsUri };
    const defaults = lines('default-server').flatMap(({ words }) => words.slice(1));
    this.servers = all.filter(({ words }) => /^server(?:-template)?$/.test(words[0])).map(({ words }) => readServer(words, defaults))
      .filter(({ words, weight }) => !words.includes('disabled') && weight > 0);
  }
}

function readServer(line: string[], defaults: string[]): Server {
  const [address = '', ...options] = line.slice(line[0] === 'server' ? 2 : 3);
  const words = [...defaults, ...options];
  const option = (name: string): string | undefined => words[words.lastIndexOf(name) + 1 || -1];
  const [, host, port] = /^(.*?)(?::([0-9]+))?$/.exec(address.replace(/^ipv[46]@/, ''))!;
  const [, service, namespace] = /^([^.]+)\.([^.]+)\.svc(?:\.|$)/.exec(host.replace(/\$\{HAPROXY_NAMESPACE-(.*?)\}/, '$1')) ?? [];
  const traits = [words.includes('ssl') && ` over ${option('verify') === 'none' ? 'unverified ' : ''}TLS`, words.includes('backup') && ' as a backup'];
  const name = service ? serviceName(namespace, service, port) : address;
  return { name: name + traits.filter(Boolean).join(''), weight: Number(option('weight') ?? 1), host, port: port ? Number(port) : undefined, words };
}

/** Chooses the certificate that a `bind` line presents. It gives `undefined` where the handshake fails. */
export function certificateChooser({ words }: Directive, samples: Samples): (request: Request) => string | undefined {
  const after = (keyword: string): string[] => words.filter((_, index) => words[index - 1] === keyword);
  const nameOf = (path: string): string => basename(path).replace(/\.(?:pem|crt)$/, '');
  const entries = after('crt-list').flatMap((list) => samples.linesOf(list) ?? [list]).map((line) => line.replace(/\[.*\]/, '').split(/\s+/).filter(Boolean));
  const byName = new Map(entries.flatMap(([path, ...names]) => names.map((name): [string, string] => [name.toLowerCase(), nameOf(path)])).reverse());
  // HAProxy chooses among these by the names inside them, which the model cannot see.
  const unfiltered = [...after('crt'), ...entries.filter((entry) => entry.length === 1).flat()].map(nameOf);
  const literals = hostLiterals(byName.keys());
  const fallback = unfiltered.length > 0 ? unfiltered.join(' or ') : words.includes('strict-sni') ? undefined : nameOf(entries[0]?.[0] ?? 'default');
  return (request) => byHostOrWildcard(byName, request.read('sni', literals)!.toLowerCase()) ?? fallback;
}
