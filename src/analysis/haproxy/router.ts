import { ConfigSource } from './config-source';
import { certificateChooser, Proxy, Server } from './proxy';
import { Progress, RuleRunner } from './rules';
import { Samples, Transaction } from './samples';
import { Patterns, Undecided } from './values';
import { findListeners, PortListener } from '../../haproxy-cfg/listeners';
import { begins, Directive, globalDirectives, isProxy, Section } from '../../haproxy-cfg/parse';
import { socketPath } from '../../haproxy-cfg/values';
import { CLOSED, Door, Doubt, memoized, Outcome, Request, Router, Source } from '../routers/router';

const MOST_HOPS = 8;
const MOST_PORTS_OF_A_RANGE = 64;
const ANY_ADDRESS = /^(?:|\*|0\.0\.0\.0|\[?::\]?|.*\$.*)$/;

type Bind = Pick<PortListener, 'section' | 'directive'>;

/** How a connection reaches a frontend. */
interface Arrival {
  readonly bind: Bind;
  readonly isEncrypted: boolean;
  readonly isFromHop: boolean;
  readonly hops: number;
}

/** A haproxy.cfg. */
export class HaproxyRouter implements Router {
  public readonly dialect = 'edge';
  public readonly name: string;
  public readonly doors: Door[];
  public readonly ports: PortListener[];
  public readonly samples: Samples;
  public readonly proxyOf = memoized((section: Section) => new Proxy(section, this.samples));

  private readonly sockets: Map<string, Bind>;
  private readonly backends: Map<string, Section>;
  private readonly backendNames: Patterns;
  private readonly unplaced: Doubt[];
  private readonly readsSniLater: boolean;
  private readonly chooserOf = memoized((directive: Directive) => certificateChooser(directive, this.samples));
  private readonly sourceOf = memoized((directive: Directive): Source => () => this.source.sourceOf(directive.line));

  constructor(public readonly source: ConfigSource) {
    const environment = new Map(globalDirectives(source.config, 'setenv', 'presetenv').map(({ words }) => [words[1], words[2]]));
    const expand = (directive: Directive): Directive => (begins(directive, 'bind') && directive.usesEnvironment
      ? { ...directive, words: directive.words.map((word) => word.replace(/\$\{?(\w+)\}?/g, (text, name) => environment.get(name) ?? text)) } : directive);
    const sections = source.config.sections.filter((section) => isProxy(section) && !section.name.startsWith('cdk8s-haproxy-'))
      .map((section) => ({ ...section, directives: section.directives.map(expand) }));
    const listeners = findListeners({ ...source.config, sections });

    this.name = source.name;
    this.samples = new Samples(source);
    this.ports = listeners.ports.filter(({ protocol }) => protocol === 'TCP');
    this.sockets = new Map(sections.flatMap((section) => section.directives.filter((directive) => begins(directive, 'bind'))
      .map((directive): [string, Bind] => [socketPath(directive.words[1] ?? '') ?? directive.words[1], { section, directive }])));
    this.backends = new Map(sections.filter(({ keyword }) => keyword !== 'frontend').map((section) => [section.name, section]));
    this.backendNames = new Patterns('exact', [...this.backends.keys()], false);
    this.readsSniLater = source.config.lines.some((line) => /^[^#]*(?:ssl_fc_sni|sess\.)/.test(line) && !/^\s*server/.test(line));
    this.doors = this.ports.filter((port) => !isHopOnly(port)).flatMap(({ host, firstPort, lastPort }) =>
      Array.from({ length: Math.min(lastPort - firstPort + 1, MOST_PORTS_OF_A_RANGE) }, (_, index) => ({ address: addressOf(host), port: firstPort + index })));
    this.unplaced = listeners.incomplete ? [{ source: () => source.sourceOf(1), reason: 'the port of a bind line depends on the environment' }] : [];
    this.doors.push(...this.doors.length === 0 && listeners.incomplete ? [{ port: 80 }] : []);
  }

  public route(request: Request): Outcome {
    const bind = this.bindAt(request.address, request.port);
    if (!bind || isHopOnly(bind)) {
      return { ...CLOSED, doubts: this.unplaced };
    }
    const progress: Progress = { doubts: [], headers: [] };
    const outcome = this.enter({ bind, isEncrypted: request.tls, isFromHop: false, hops: 0 }, request, progress);
    const isSent = outcome.action === 'forward' && outcome.backends !== undefined && outcome.forwardedPath !== undefined;
    return { ...outcome, headers: isSent ? progress.headers : undefined, auth: outcome.action === 'deny' ? undefined : progress.auth, doubts: progress.doubts };
  }

  private bindAt(address: string | undefined, port: number): PortListener | undefined {
    const candidates = this.ports.filter(({ firstPort, lastPort }) => firstPort <= port && port <= lastPort);
    return candidates.find(({ host }) => addressOf(host) === address) ?? candidates.find(({ host }) => addressOf(host) === undefined);
  }

  private enter(arrival: Arrival, request: Request, progress: Progress): Outcome {
    const { bind: { section, directive }, isEncrypted } = arrival;
    const decrypts = directive.words.includes('ssl');
    const certificate = decrypts && isEncrypted ? this.chooserOf(directive)(request) : undefined;
    if (decrypts ? !certificate : isEncrypted && this.proxyOf(section).isHttp) {
      return CLOSED;
    }
    request.trace?.(this.sourceOf(directive), `${section.keyword} ${section.name} takes the connection${decrypts ? ', and decrypts it' : ''}`);
    progress.doubts.push(...directive.conditional ? [{ source: this.sourceOf(directive), reason: 'it depends on the environment' }] : []);
    const outcome = this.cross({ ...arrival, isEncrypted: isEncrypted && !decrypts }, decrypts, request, progress);
    return decrypts ? { session: `${section.name} ${this.readsSniLater ? request.read('sni') : ''}`, ...outcome, certificate } : outcome;
  }

  private cross(arrival: Arrival, isDecrypted: boolean, outer: Request, progress: Progress): Outcome {
    const front = this.proxyOf(arrival.bind.section);
    const request = Object.create(outer, { tls: { value: arrival.isEncrypted || isDecrypted } });
    const txn: Transaction = { request, isDecrypted, isHttp: front.isHttp, isFromHop: arrival.isFromHop, variables: new Map(), changed: new Set() };
    const runner = new RuleRunner(this.samples, txn, progress);
    const run = (proxy: Proxy, ...sets: Directive[][]): Outcome | undefined =>
      sets.reduce((ended: Outcome | undefined, rules) => ended ?? runner.run(rules, proxy.conditions, this.sourceOf), undefined);
    const through = (proxy: Proxy): Outcome | undefined => {
      progress.doubts.push(...proxy.notModelled.map((line) => ({ source: this.sourceOf(line), reason: `this "${line.words[0]}" line is not modelled` })));
      return run(proxy, proxy.contentRules) ?? (proxy.isHttp ? this.ownPage(proxy, request, 'exact') ?? run(proxy, proxy.requestRules)
        ?? this.ownPage(proxy, request, 'prefixes') ?? run(proxy, proxy.redirects) : undefined);
    };

    const ended = run(front, front.connectionRules) ?? through(front);
    const { backend: section, source } = ended ? {} as Record<string, undefined> : this.chooseBackend(front, txn, progress);
    const back = section && this.proxyOf(section);
    if (ended || !back || (back.isHttp && arrival.isEncrypted)) {
      return ended ?? { action: 'not-found', status: front.isHttp ? 503 : undefined, source: this.sourceOf(front.section.header) };
    }
    const answered = back === front ? undefined : through(back);
    if (answered || back.servers.length === 0) {
      return answered ?? { action: 'not-found', status: back.isHttp ? 503 : undefined, source };
    }
    [...new Set([back, front])].forEach((proxy) => run(proxy, proxy.isHttp ? proxy.responseRules : []));
    return this.leave(back, arrival, outer, progress, source);
  }

  private ownPage({ ownPages, section }: Proxy, request: Request, kind: 'exact' | 'prefixes'): Outcome | undefined {
    const isOwn = ownPages[kind]!.some((page) => (kind === 'exact' ? request.read('path', ownPages) === page : request.read('path', ownPages)!.startsWith(page)));
    const auth = kind === 'prefixes' && section.directives.some((line) => begins(line, 'stats', 'auth'));
    return isOwn ? { action: auth ? 'deny' : 'forward', status: auth ? 401 : 200, source: this.sourceOf(section.header) } : undefined;
  }

  private chooseBackend(front: Proxy, txn: Transaction, progress: Progress): { backend?: Section; source?: Source } {
    let isSettled = false;
    for (const directive of front.switches) {
      const source = this.sourceOf(directive);
      try {
        if ((!isSettled || begins(directive, 'default_backend')) && front.conditions.holds(directive, txn)) {
          if (directive.conditional || directive.usesEnvironment) {
            throw new Undecided('it depends on the environment');
          }
          const backend = this.backends.get(this.backendName(directive.words[1] ?? '', txn));
          // A name that no backend has ends the search too, at the default one.
          isSettled = true;
          if (backend) {
            txn.request.trace?.(source, `${directive.words[0]} ${backend.name}`);
            return { backend, source };
          }
        }
      } catch (error) {
        if (!(error instanceof Undecided)) {
          throw error;
        }
        progress.doubts.push({ source, reason: error.reason });
      }
    }
    return { backend: front.section.keyword === 'listen' ? front.section : undefined, source: this.sourceOf(front.section.header) };
  }

  private backendName(template: string, txn: Transaction): string {
    const [, before, expression, after] = /^([^%]*)%\[(.*)\]([^%]*)$/.exec(template) ?? [];
    const value = expression ? this.samples.evaluate(expression, txn) : undefined;
    if (value?.from && (before || after)) {
      throw new Undecided('the name of the backend is made from the request');
    }
    return expression === undefined ? template : value?.from && this.backendNames.find(value, txn.request) === undefined ? '' : before + (value?.text ?? '') + after;
  }

  private leave(back: Proxy, arrival: Arrival, request: Request, progress: Progress, source: Source | undefined): Outcome {
    const hop = back.servers.length === 1 && arrival.hops < MOST_HOPS ? this.bindBehind(back.servers[0]) : undefined;
    if (hop) {
      const { words } = back.servers[0];
      const isFromHop = arrival.isFromHop || !words.some((word) => word.startsWith('send-proxy'));
      return this.enter({ bind: hop, isEncrypted: arrival.isEncrypted || words.includes('ssl'), isFromHop, hops: arrival.hops + 1 }, request, progress);
    }
    const isHttp = back.isHttp || progress.path !== undefined;
    return {
      action: arrival.isEncrypted ? 'passthrough' : 'forward',
      backends: [{ name: back.section.name, weight: 1 }],
      servers: back.servers.map(({ name, weight, port, host }) => ({ name: port || socketPath(host) ? name : name.replace(host, `${host}:${request.port}`), weight })),
      forwardedPath: isHttp ? progress.path ?? request.read('path') : undefined,
      source,
    };
  }

  private bindBehind({ host, port }: Server): Bind | undefined {
    return port ? (/^(?:127\.|localhost$)/.test(host) ? this.bindAt(host.replace('localhost', '127.0.0.1'), port) : undefined) : this.sockets.get(socketPath(host) ?? host);
  }
}

/** No client speaks the PROXY protocol to loopback. */
function isHopOnly({ loopback, directive }: PortListener): boolean {
  return loopback && directive.words.includes('accept-proxy');
}

function addressOf(host: string): string | undefined {
  return ANY_ADDRESS.test(host) ? undefined : host.replace(/[[\]]/g, '').replace('localhost', '127.0.0.1');
}
