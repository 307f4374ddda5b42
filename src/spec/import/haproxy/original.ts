import { Ledger, refuseAny } from './ledger';
import { says, writtenLine } from './words';
import { memoized } from '../../../analysis/routers/router';
import { begins, Directive, HaproxyConfig, isProxy, Section } from '../../../haproxy-cfg/parse';
import { parseTime } from '../../../haproxy-cfg/values';

const starts = (...keywords: string[]): RegExp => new RegExp(`^(?:no )?(?:${keywords.join('|')})(?: |$)`);

/** What the edge's own `defaults` say. */
const IMPLIED = /^(?:mode (?:http|tcp)|log global|option (?:httplog|tcplog|dontlognull))$/;
/** What may go into the `defaults` that the edge's own proxies, both TCP and HTTP, inherit too. */
const SHAREABLE = starts(
  'timeout (?!http-)\\S+', 'retries', 'maxconn', 'fullconn', 'backlog', 'log', 'errorfiles?', 'errorloc\\d*',
  'option (?:redispatch|abortonclose|(?:cli|srv)?tcpka|log-health-checks|log-separate-errors|dontlog-normal|contstats|splice-\\w+)',
  'option (?:http-server-close|http-keep-alive|httpclose)',
);
const OF_FRONTENDS = starts(
  'timeout (?:client|client-fin|http-request|http-keep-alive|tarpit)', 'maxconn', 'backlog', 'log-format(?:-sd)?', 'log-tag', 'unique-id-\\w+', 'monitor-uri',
  'compression', 'option (?:httplog|httpslog|tcplog|dontlognull|dontlog-normal|log-separate-errors|logasap|contstats|clitcpka|socket-stats|http-ignore-probes)',
);
const OF_BACKENDS = starts(
  'timeout (?:connect|server|server-fin|queue|check|tunnel)', 'retries', 'retry-on', 'balance', 'hash-type', 'cookie', 'default-server', 'http-check',
  'tcp-check', 'http-reuse', 'fullconn', 'source', 'option (?:\\S+chk|\\S+-check|redispatch|abortonclose|allbackups|log-health-checks|srvtcpka|prefer-last-server)',
);
const OF_BOTH = starts(
  'log', 'errorfiles?', 'errorloc\\d*', 'option (?:http-server-close|http-keep-alive|httpclose|tcpka|splice-\\w+|forwardfor|http-buffer-request)',
);

/** The edge's frontends set these before any kept line runs, and route by them. */
export const EDGE_VARIABLES = /\btxn\.(?:host|key|site|backend|path|decoded)\b/;

/** The config that is imported, with what the translations need to know of it as a whole. */
export class Original {
  public readonly directives: Directive[];
  /** The lines that every proxy inherits, and that suit the edge's `defaults`. */
  public readonly shared: Directive[];
  /** Whether some rule makes a backend's name from the request, and so may lead to any. */
  public readonly hasDynamicSwitch: boolean;
  /** Whether some rule gives requests another Host. */
  public readonly rewritesHost: boolean;
  /** The backends that a line names a server of, as in `track <backend>/<server>`. */
  public readonly serverReferences: Set<string>;

  private readonly backends: Map<string, Section>;
  private readonly sharedTexts: Set<string>;
  private readonly switches = new Map<string, Directive[]>();
  private readonly inherited = memoized((defaults: Section | undefined): Directive[] =>
    (defaults ? [...this.inherited(defaults.defaults), ...defaults.directives] : []));

  constructor(public readonly config: HaproxyConfig) {
    const proxies = config.sections.filter(isProxy);
    // In the order of the file, so that a long chain of defaults needs no deep recursion.
    config.sections.filter(({ keyword }) => keyword === 'defaults').forEach((defaults) => this.inherited(defaults));
    const chains = [...new Set(proxies.map(({ defaults }) => defaults))].map((defaults) => this.inherited(defaults));
    const texts = chains.map((chain) => chain.filter((line) => says(line, SHAREABLE) && !says(line, IMPLIED) && !line.conditional));
    const spell = (lines: Directive[]): string[] => lines.map(({ words }) => words.join(' '));
    const others = texts.map((lines) => new Set(spell(lines)));
    const common = (texts[0] ?? []).filter(({ words }) => others.every((other) => other.has(words.join(' '))));
    // A timeout that one chain goes on to override must not be shared, or the order of the two would be lost.
    this.shared = common.filter(({ words }) => words[0] !== 'timeout'
      || chains.every((chain) => chain.filter((line) => begins(line, 'timeout', words[1])).every((line) => line.words[2] === words[2])));
    this.sharedTexts = new Set(spell(this.shared));

    this.directives = config.sections.flatMap((section) => section.directives);
    this.backends = new Map(proxies.filter(({ keyword }) => keyword !== 'frontend').map((section) => [section.name, section]));
    for (const directive of this.directives.filter(isSwitch)) {
      this.switches.set(directive.words[1], [...this.switchesTo(directive.words[1]), directive]);
    }
    this.hasDynamicSwitch = this.directives.some((directive) => isSwitch(directive) && /[%$]/.test(directive.words[1] ?? ''));
    this.rewritesHost = this.directives.some((line) => says(line, /^http-request \S+-header host /i));
    this.serverReferences = new Set(proxies.flatMap(({ name, directives }) => directives
      .flatMap(({ words }) => [...words.join(' ').matchAll(/(?: track |\bsrv_\w+\()(?:([\w.:-]+)\/)?|\b(?:srv_name|srv_id)\b/g)])
      .map(([, backend]) => backend ?? name)));
  }

  public backendOf({ words, usesEnvironment }: Directive): Section | undefined {
    return usesEnvironment ? undefined : this.backends.get(words[1]);
  }

  /** The `use_backend` and `default_backend` lines that name a backend. */
  public switchesTo(name: string): Directive[] {
    return this.switches.get(name) ?? [];
  }

  /** The last line that sets something for a proxy, its own or an inherited one. */
  public setting(section: Section, ...start: string[]): Directive | undefined {
    return [...this.inherited(section.defaults), ...section.directives].filter((line) => begins(line, ...start)).at(-1);
  }

  public isHttp(section: Section): boolean {
    return this.setting(section, 'mode')?.words[1] === 'http';
  }

  public timeout(section: Section, name: string): number | undefined {
    return parseTime(this.setting(section, 'timeout', name)?.words[2]);
  }

  /** The lines that a proxy must state for itself once it is part of the edge. The rest are entered in the ledger. */
  public linesOf(section: Section, side: 'frontend' | 'backend', ledger: Ledger): Directive[] {
    const inherited = this.inherited(section.defaults);
    const [own, other] = side === 'frontend' ? [OF_FRONTENDS, OF_BACKENDS] : [OF_BACKENDS, OF_FRONTENDS];
    refuseAny(inherited, (line) => line.conditional || ![IMPLIED, own, other, OF_BOTH].some((pattern) => says(line, pattern)), 'has a default that the edge cannot inherit');
    refuseAny([section.header, ...section.directives], (line) => line.conditional && !says(line, /^http-(?:request|response) /), 'is in an .if block');
    ledger.carry(section.header, ...inherited);
    for (let defaults = section.defaults; defaults; defaults = defaults.defaults) {
      ledger.carry(defaults.header);
    }
    ledger.carry(...section.directives.filter((line) => says(line, IMPLIED)));
    const needed = inherited.filter((line) => !this.sharedTexts.has(line.words.join(' ')) && !says(line, other));
    return [...needed, ...section.directives].filter((line) => !says(line, IMPLIED) && !this.isDoneByEdge(line, ledger));
  }

  /** A line as it was written, for a `rawConfig`. */
  public keep(directive: Directive, ledger: Ledger): string {
    ledger.keep(directive);
    return writtenLine(this.config, directive);
  }

  /** The edge sets X-Forwarded-For itself, and a second one would be a change. */
  private isDoneByEdge(directive: Directive, ledger: Ledger): boolean {
    if (!begins(directive, 'option', 'forwardfor') || directive.words.includes('header')) {
      return false;
    }
    if (directive.words.length > 2) {
      ledger.report(directive, 'forwarded-headers', "The options of this forwardfor do not hold in the edge, which replaces every client's X-Forwarded-For, a trusted proxy's too.");
    }
    ledger.carry(directive);
    return true;
  }
}

export function isSwitch(directive: Directive): boolean {
  return begins(directive, 'use_backend') || begins(directive, 'default_backend');
}
