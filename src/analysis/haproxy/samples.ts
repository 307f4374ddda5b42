import { basename } from 'path';
import { ConfigSource } from './config-source';
import { Call, MatchKind, Origin, parseExpression, Patterns, Undecided, Value } from './values';
import { memoized, Request, withoutPort } from '../routers/router';

/** What rules see and change of one request, in one frontend and its backend. */
export interface Transaction {
  readonly request: Request;
  /** Whether this frontend has decrypted the connection. */
  readonly isDecrypted: boolean;
  readonly isHttp: boolean;
  /** Whether the client's address was lost at a hop with no PROXY protocol. */
  readonly isFromHop: boolean;
  /** A variable that an undecided rule may have set holds the reason. */
  readonly variables: Map<string, Value | Undecided | undefined>;
  /** `path`, and the headers that rules have changed. */
  readonly changed: Set<string>;
}

/** On a tidy path these change nothing. */
const TIDYING = new Set(['[;#][^/\\\\]*', '[/\\\\]+']);
/** The ways in which generated configs turn a host into a wildcard. */
const WILDCARDING = /^\^\[a-z0-9_\.-\]\+\(\(\[\.\]\[a-z0-9-\]\+\)\{[0-9]+\}\)\$$/;

const MAP_KINDS: Record<string, MatchKind | undefined> = { map: 'exact', map_str: 'exact', map_beg: 'prefixes', map_end: 'suffixes' };

/** Evaluates the sample expressions of one config. */
export class Samples {
  /** The lines of a list or a map that came with the config. */
  public readonly linesOf = memoized((path: string): string[] | undefined =>
    this.source.file(path)?.split(/\r?\n/).map((line) => line.trim()).filter((line) => /^[^#]/.test(line)));

  private readonly mapOf = memoized((kind: MatchKind) => memoized((path: string): { patterns: Patterns; values: string[] } | undefined => {
    const lines = this.linesOf(path);
    return lines && { patterns: new Patterns(kind, lines.map((line) => line.split(/\s/, 1)[0]), false), values: lines.map((line) => line.replace(/^\S+\s*/, '')) };
  }));

  constructor(private readonly source: ConfigSource) {}

  public evaluate(expression: string, txn: Transaction): Value | undefined {
    const [fetch, ...converters] = parseExpression(expression);
    return converters.reduce((value: Value | undefined, call) => value && this.convert(value, call, txn), fetchSample(fetch, txn));
  }

  /** A log format. The result may be shown or sent, and not compared. */
  public format(template: string, txn: Transaction): string {
    return template.replace(/%%|%\[((?:[^\]'"]|'[^']*'|"[^"]*")*)\]|%\S/g, (token, expression) => {
      if (token !== '%%' && expression === undefined) {
        throw new Undecided(`the log tag ${token} is not modelled`);
      }
      return token === '%%' ? '%' : this.evaluate(expression, txn)?.text ?? '';
    });
  }

  private convert(value: Value, { name, args }: Call, txn: Transaction): Value | undefined {
    const { text, from } = value;
    const derived = (result: string, how: Partial<Origin> = {}): Value => ({ text: result, from: from && { ...from, ...how } });
    const isHost = from?.part === 'host' || from?.part === 'sni';
    if (value.credentials !== undefined) {
      return { text, credentials: name in MAP_KINDS ? basename(args[0]).replace(/\.\w+$/, '') : value.credentials };
    }

    if (name === 'lower') {
      return derived(text.toLowerCase(), { lowered: true });
    } else if (name === 'host_only' && isHost) {
      return derived(withoutPort(text).toLowerCase(), { lowered: true, portless: true });
    } else if (isHost && ((/^(?:field|word)$/.test(name) && args[0] === '1' && /^:\/?$/.test(args[1])) || (name === 'regsub' && /^:(?:\[0-9\]\+|\\d\+|\.\*)\$?$/.test(args[0]) && !args[1]))) {
      return derived(withoutPort(text), { portless: true });
    } else if (isHost && name === 'rtrim' && args[0] === '.') {
      return derived(text.replace(/\.+$/, ''), { dotless: true });
    } else if (isHost && name === 'regsub' && WILDCARDING.test(args[0])) {
      return derived(text.replace(new RegExp(args[0]), '*$1'));
    } else if (from && (name === 'url_dec' || (name === 'regsub' && from.part === 'path' && TIDYING.has(args[0])))) {
      return value;
    } else if (MAP_KINDS[name] && from?.part !== 'source') {
      return this.lookUp(value, MAP_KINDS[name], args, txn.request);
    } else if (name === 'concat') {
      return concat(value, args, txn);
    } else if (!from && /^(?:field|word)$/.test(name) && Number(args[0]) > 0 && args.length === 2) {
      const fields = [...args[1]].reduce((parts, delimiter) => parts.flatMap((part) => part.split(delimiter)), [text]);
      const field = (name === 'word' ? fields.filter(Boolean) : fields)[Number(args[0]) - 1];
      return field === undefined ? undefined : { text: field };
    } else if (!from && name === 'iif') {
      return { text: args[text === '0' ? 1 : 0] };
    } else if (!from && name === 'strcmp' && !variable(args[0], txn)?.from) {
      const other = variable(args[0], txn);
      return other && { text: text === other.text ? '0' : '1' };
    }
    throw new Undecided(name === 'regsub' ? 'it has a regular expression' : `the converter ${name} is not modelled`);
  }

  private lookUp(value: Value, kind: MatchKind, [path, fallback]: string[], request: Request): Value | undefined {
    const map = this.mapOf(kind)(path);
    if (!map) {
      throw new Undecided(`the map ${path} is not beside the config`);
    }
    const text = map.values[map.patterns.find(value, request) ?? -1] ?? fallback;
    return text === undefined ? undefined : { text };
  }
}

function variable(name: string, { variables }: Transaction): Value | undefined {
  const value = variables.get(name);
  if (value instanceof Undecided || (!variables.has(name) && name.startsWith('proc.'))) {
    throw value ?? new Undecided(`the variable ${name} is set elsewhere`);
  }
  return value;
}

function concat(value: Value, [before = '', name, after = '']: string[], txn: Transaction): Value {
  const middle = name ? variable(name, txn) : undefined;
  const text = value.text + before + (middle?.text ?? '') + after;
  if (!value.from && !middle?.from) {
    return { text };
  }
  if (value.from?.part === 'host' && !before && middle?.from?.part === 'path' && !middle.from.lowered && /^\/?\??$/.test(after)) {
    return { text, from: { ...value.from, part: 'base', trailed: after !== '' } };
  }
  throw new Undecided('parts of the request are joined');
}

function fetchSample({ name, args }: Call, txn: Transaction): Value | undefined {
  const { request, isDecrypted, isHttp } = txn;
  const part = (which: Parameters<Request['read']>[0]): Value | undefined => {
    if (txn.changed.has(which === 'host' ? 'header:host' : which)) {
      throw new Undecided(`an earlier rule has changed the ${which.replace(':', ' ')}`);
    }
    const text = request.read(which);
    return text ? { text, from: { part: which } } : undefined;
  };
  const flag = (isSet: boolean): Value => ({ text: isSet ? '1' : '0' });
  const seesHello = request.tls && !isDecrypted;

  switch (name.replace(/^req[._]/, '')) {
    case 'var': return variable(args[0], txn) ?? (args[1] ? { text: args[1] } : undefined);
    case 'str': case 'int': return { text: args[0] ?? '' };
    case 'always_true': case 'always_false': return flag(name === 'always_true');
    case 'src': return txn.isFromHop ? { text: '127.0.0.1', from: { part: 'address' } } : { text: request.read('source')!, from: { part: 'source' } };
    case 'dst': return { text: txn.isFromHop ? '127.0.0.1' : request.address ?? '', from: { part: 'address' } };
    case 'dst_port': return txn.isFromHop ? unknown(name) : { text: String(request.port) };
    case 'ssl_fc': return flag(isDecrypted);
    case 'ssl_fc_sni': return isDecrypted ? part('sni') : undefined;
    case 'ssl_sni': return seesHello ? part('sni') : undefined;
    case 'ssl_hello_type': return seesHello ? { text: '1' } : undefined;
    case 'proto_http': return flag(!seesHello);
    case 'http_auth_user': case 'http_auth_pass': return { text: '', credentials: '' };
    case 'http_auth': case 'http_auth_group': return { text: '1', credentials: args[0] };
  }
  if (seesHello && !isHttp && /^(?:req\.)?(?:f?hdr|path|method|base|url)/.test(name)) {
    return undefined;
  }
  switch (name.replace(/^req\./, '')) {
    case 'hdr': case 'fhdr': return args.length === 1 ? part(args[0].toLowerCase() === 'host' ? 'host' : `header:${args[0].toLowerCase()}`) : unknown(name);
    case 'path': case 'method': return part(name as 'path');
    case 'urlp': case 'url_param': return args.length === 1 ? part(`query:${args[0]}`) : unknown(name);
    case 'base': return { text: part('host')!.text + part('path')!.text, from: { part: 'base' } };
    default: return unknown(name);
  }
}

function unknown(name: string): never {
  throw new Undecided(`the sample ${name} is not modelled`);
}
