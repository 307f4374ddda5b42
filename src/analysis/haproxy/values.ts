import { Literals, memoized, Part, Request } from '../routers/router';

/**
 * Thrown where the model cannot say what HAProxy does. The rule that it is thrown in becomes a doubt.
 * It is no `Error`, whose stack trace would cost more than routing the request.
 */
export class Undecided {
  constructor(public readonly reason: string) {}
}

/** A sample. A missing one is `undefined`. */
export interface Value {
  readonly text: string;
  /** How it follows from the request. With none, it is the same for all the requests of a class. */
  readonly from?: Origin;
  /** Set where it follows from the client's password: the list of users that it is checked against. */
  readonly credentials?: string;
}

export interface Origin {
  /** `base` is the host and then the path. `path` after `lead` is a fixed text and then the path. */
  readonly part: Part | 'base' | 'address';
  readonly lowered?: boolean;
  readonly portless?: boolean;
  readonly dotless?: boolean;
  /** Whether a fixed text follows the path. */
  readonly trailed?: boolean;
}

export type MatchKind = 'exact' | 'prefixes' | 'suffixes';

/** What a sample is compared with: the values of an ACL, or the keys of a map. */
export class Patterns {
  private readonly byText: Map<string, number>;
  /** Of the keys, from the longest. */
  private readonly lengths: number[];
  private readonly literalsFor = memoized((flags: string): { own: Literals; hosts: Literals; pathsAt: (host: string) => Literals } => {
    const [lowered, portless, dotless, trailed] = [...flags].map((flag) => flag === '1');
    const spelling = { ignoresCase: lowered || this.ignoresCase, ignoresPort: portless, ignoresDot: dotless };
    const hostOf = (key: string): string => key.split('/', 1)[0];
    const paths = new Map<string, string[]>();
    for (const key of this.keys.filter((one) => one.includes('/'))) {
      const path = key.slice(hostOf(key).length);
      const own = trailed ? [path.replace(/\/?\??$/, ''), path.replace(/\?$/, '')].filter(Boolean) : [path];
      paths.get(hostOf(key))?.push(...own) ?? paths.set(hostOf(key), own);
    }
    const hosts = [...new Set(this.keys.map(hostOf))];
    const wildcards = hosts.filter((host) => host.startsWith('*')).map((host) => host.slice(1));
    return {
      own: { ...spelling, [this.kind]: this.keys, ...this.kind === 'exact' && wildcards.length > 0 && { suffixes: wildcards } },
      hosts: { ...spelling, exact: hosts, suffixes: wildcards, prefixes: this.kind === 'prefixes' && !trailed ? this.keys.filter((key) => !key.includes('/')) : [] },
      pathsAt: memoized((host) => ({ exact: paths.get(host), prefixes: this.kind === 'prefixes' ? paths.get(host) : [], ignoresCase: this.ignoresCase })),
    };
  });

  constructor(private readonly kind: MatchKind, private readonly keys: string[], private readonly ignoresCase: boolean) {
    this.byText = new Map(keys.map((key, index): [string, number] => [ignoresCase ? key.toLowerCase() : key, index]).reverse());
    this.lengths = [...new Set(keys.map((key) => key.length))].sort((a, b) => b - a);
  }

  /** The index of the key that matches: the longest prefix, or the first suffix. */
  public find(value: Value, request: Request): number | undefined {
    const text = this.ignoresCase ? value.text.toLowerCase() : value.text;
    this.declare(value, text, request);
    if (this.kind === 'exact') {
      return this.byText.get(text);
    }
    const lengths = this.lengths.filter((length) => length <= text.length);
    if (this.kind === 'prefixes') {
      const longest = lengths.find((length) => this.byText.has(text.slice(0, length)));
      return longest === undefined ? undefined : this.byText.get(text.slice(0, longest));
    }
    const found = lengths.flatMap((length) => this.byText.get(text.slice(text.length - length)) ?? []);
    return found.length > 0 ? Math.min(...found) : undefined;
  }

  private declare({ from }: Value, text: string, request: Request): void {
    if (!from || from.part === 'address') {
      return;
    }
    const literals = this.literalsFor([from.lowered, from.portless, from.dotless, from.trailed].map((flag) => Number(Boolean(flag))).join(''));
    if (from.part !== 'base') {
      request.read(from.part, literals.own);
    } else if (this.kind === 'suffixes') {
      throw new Undecided('the end of a host and path is matched');
    } else {
      request.read('host', literals.hosts);
      request.read('path', literals.pathsAt(text.split('/', 1)[0]));
    }
  }
}

/** The arguments of a fetch or a converter, and the chain of an expression, are both split at commas outside brackets and quotes. */
export function splitAtCommas(text: string): string[] {
  const parts = [''];
  let [depth, quote] = [0, ''];
  for (const char of text) {
    quote = quote ? (char === quote ? '' : quote) : /['"]/.test(char) ? char : '';
    depth += quote ? 0 : Number(char === '(') - Number(char === ')');
    if (char === ',' && depth === 0 && !quote) {
      parts.push('');
    } else {
      parts[parts.length - 1] += char;
    }
  }
  return parts;
}

export interface Call {
  readonly name: string;
  readonly args: string[];
}

export const parseExpression = memoized((text: string): Call[] => splitAtCommas(text).map((call) => {
  const [, name, args] = /^([^(]*)(?:\((.*)\))?/s.exec(call)!;
  return { name, args: args === undefined ? [] : splitAtCommas(args).map((arg) => arg.replace(/^(['"])(.*)\1$/s, '$2')) };
}));
