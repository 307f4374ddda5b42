/*
 * A router model answers one concrete request. Each time that it reads a part of the request, it says what it compares
 * that part with. `diff` learns from this which requests can be told apart, so a model's answer must depend on a part
 * only through the literals that it names.
 */

export type Dialect = 'ingress' | 'gateway' | 'edge';

/** `sni` is the host unless it is given. An empty one means that the client sends none. */
export type Part = 'sni' | 'host' | 'path' | 'method' | 'source' | `header:${string}` | `query:${string}`;

/** Build each once: they are told apart by identity. */
export interface Literals {
  /** For `source`, these are CIDR ranges. */
  readonly exact?: readonly string[];
  readonly prefixes?: readonly string[];
  readonly suffixes?: readonly string[];
  readonly ignoresCase?: boolean;
  /** Whether a host is compared without its port. */
  readonly ignoresPort?: boolean;
  /** Whether a host is compared without its final dot. */
  readonly ignoresDot?: boolean;
}

/** Where a client connects. A missing address stands for any that no config names. */
export interface Door {
  readonly address?: string;
  readonly port: number;
}

/** `file:line`, worked out only when it is shown. */
export type Source = () => string;

export interface Request extends Door {
  readonly tls: boolean;
  /** A part of the request, which the caller compares with the literals. Headers and query parameters may be missing. */
  read(part: Part, literals?: Literals): string | undefined;
  /** The query with its `?`, for a caller that passes it on. */
  search(): string;
  /** Records a step, for `explain`. */
  trace?(source: Source, step: string): void;
}

export interface Weighted {
  readonly name: string;
  readonly weight: number;
}

export interface Doubt {
  readonly source: Source;
  readonly reason: string;
}

/** What a router does with a request. Where it has doubts, this is what happens if none of them applies. */
export interface Outcome {
  readonly action: 'forward' | 'passthrough' | 'redirect' | 'deny' | 'not-found';
  /** Of an answer that the router gives itself. With none, `deny` and `not-found` close the connection. */
  readonly status?: number;
  readonly location?: string;
  /** By the names that the files give them. */
  readonly backends?: Weighted[];
  /** What the backends lead to, in a form that is the same in every dialect. */
  readonly servers?: Weighted[];
  readonly forwardedPath?: string;
  /** Changes to headers, such as `request set x-team: shop`. */
  readonly headers?: string[];
  readonly certificate?: string;
  /** The list of users whose password it takes. */
  readonly auth?: string;
  readonly doubts?: Doubt[];
  /** The rule that decided. */
  readonly source?: Source;
  /** Set once TLS is decrypted. Two SNIs with the same one are routed alike from there on. */
  readonly session?: string;
}

export interface Router {
  readonly dialect: Dialect;
  readonly name: string;
  readonly doors: Door[];
  route(request: Request): Outcome;
}

export const CLOSED: Outcome = { action: 'not-found' };

/** Every proxy sets these in a way of its own, so changes to them are not compared. */
const FORWARDING_HEADER = /^(?:x-forwarded-.*|forwarded|x-real-ip)$/i;

export function headerChange(side: 'request' | 'response', change: 'set' | 'add' | 'remove', name: string, value?: string): string[] {
  return side === 'request' && FORWARDING_HEADER.test(name) ? [] : [`${side} ${change} ${name.toLowerCase()}${value === undefined ? '' : `: ${value}`}`];
}

export function withoutPort(host: string): string {
  return host.replace(/:[0-9]*$/, '');
}

export function serviceName(namespace: string, name: string, port: unknown): string {
  return `${namespace}/${name}:${port}`;
}

/** The literals for hosts of which some are wildcards. */
export function hostLiterals(hosts: Iterable<string>): Literals {
  const all = [...hosts].filter(Boolean);
  return {
    exact: all.filter((host) => !host.startsWith('*')),
    suffixes: all.filter((host) => host.startsWith('*')).map((host) => host.slice(1)),
    ignoresCase: true,
    ignoresPort: true,
  };
}

/** Computes a value for each key once. */
export function memoized<K, V>(compute: (key: K) => V): (key: K) => V {
  const values = new Map<K, V>();
  return (key) => (values.has(key) ? values.get(key)! : values.set(key, compute(key)).get(key)!);
}
