import { Conditions, conditionStart, Findings } from './conditions';
import { Samples, Transaction } from './samples';
import { Undecided } from './values';
import { Directive } from '../../haproxy-cfg/parse';
import { literalText, replacePath } from '../routers/path-rewrite';
import { Doubt, headerChange, memoized, Outcome, Source } from '../routers/router';

/** Actions that change neither where a request goes nor what it or its answer holds. */
const HARMLESS = /^(?:track-sc\d|sc-|capture|set-log-level|set-nice|set-mark|set-tos|set-timeout|set-priority|wait-for-|expect-proxy|cache-|strict-mode|do-log)/;

/** What the rules have done to a request so far, in all the proxies that it has crossed. */
export interface Progress {
  readonly doubts: Doubt[];
  readonly headers: string[];
  path?: string;
  auth?: string;
}

interface Rule {
  readonly keyword: string;
  readonly action: string;
  readonly args: string[];
  /** The one that it sets or unsets. */
  readonly variable?: string;
  readonly isHarmless: boolean;
}

const ruleOf = memoized((directive: Directive): Rule => {
  const [keyword, ...rest] = directive.words.slice(0, conditionStart(directive));
  const [action = '', ...args] = keyword === 'redirect' ? [keyword, ...rest] : keyword === 'tcp-request' ? rest.slice(1) : rest;
  return { keyword, action, args, variable: /^(?:un)?set-var(?:-fmt)?\(([^,)]+)/.exec(action)?.[1], isHarmless: HARMLESS.test(action) };
});

/** Runs `tcp-request`, `http-request` and `http-response` rules. */
export class RuleRunner {
  constructor(private readonly samples: Samples, private readonly txn: Transaction, private readonly progress: Progress) {}

  /** Runs one rule set. It gives an outcome if a rule ends the request. */
  public run(rules: Directive[], conditions: Conditions, sourceOf: (directive: Directive) => Source): Outcome | undefined {
    for (const directive of rules) {
      const source = sourceOf(directive);
      const { keyword, action, args, variable, isHarmless } = ruleOf(directive);
      if (isHarmless) {
        continue;
      }
      try {
        const found: Findings = {};
        const applies = conditions.holds(directive, this.txn, found);
        this.progress.auth = found.auth ?? this.progress.auth;
        if (!applies) {
          continue;
        } else if (directive.conditional || directive.usesEnvironment) {
          throw new Undecided('it depends on the environment');
        } else if (variable) {
          this.setVariable(variable, action, args[0]);
          continue;
        }
        this.txn.request.trace?.(source, directive.words.slice(0, keyword === 'tcp-request' || /-(?:header|path)$/.test(action) ? 3 : 2).join(' '));
        if (action === 'allow' || action === 'accept') {
          return undefined;
        }
        const outcome = this.act(keyword === 'http-response' ? 'response' : 'request', action, args);
        if (outcome) {
          return { ...outcome, source };
        }
      } catch (error) {
        if (!(error instanceof Undecided)) {
          throw error;
        }
        // A variable matters only to the rules that read it.
        variable ? this.txn.variables.set(variable, error) : this.progress.doubts.push({ source, reason: error.reason });
      }
    }
    return undefined;
  }

  private setVariable(name: string, action: string, expression: string): void {
    const { variables } = this.txn;
    if (action.startsWith('unset')) {
      variables.delete(name);
    } else if (/-fmt|,/.test(action)) {
      throw new Undecided(`${action} is not modelled`);
    } else {
      // With no sample, the variable keeps its value.
      variables.set(name, this.samples.evaluate(expression ?? '', this.txn) ?? variables.get(name));
    }
  }

  private act(side: 'request' | 'response', action: string, args: string[]): Outcome | undefined {
    const { txn, progress } = this;
    const option = (...names: string[]): string | undefined => args[args.findIndex((word) => names.includes(word)) + 1 || -1];
    const change = ({ 'set-header': 'set', 'add-header': 'add', 'del-header': 'remove' } as const)[action];
    if (change) {
      progress.headers.push(...headerChange(side, change, args[0] ?? '', change === 'remove' ? undefined : literalText(args[1] ?? '')));
      txn.changed.add(side === 'request' ? `header:${args[0]?.toLowerCase()}` : '');
      return undefined;
    }
    switch (side === 'request' ? action : '') {
      case 'reject': case 'silent-drop': return { action: 'deny' };
      case 'auth': return { action: 'deny', status: 401 };
      case 'deny': case 'tarpit': return answer(Number(option('deny_status', 'status') ?? 403));
      case 'return': return answer(Number(option('status') ?? 200));
      case 'use-service': return args[0] === 'prometheus-exporter' ? answer(200) : unknown(args[0]);
      case 'redirect': return { action: 'redirect', status: Number(option('code') ?? 302), location: this.location(args) };
      case 'set-path': case 'replace-path':
        progress.path = action === 'set-path' ? this.format(args[0]) : replacePath(txn.request, this.path, args[0], args[1] ?? '') ?? unknown('this regular expression');
        txn.changed.add('path');
        return undefined;
      default: return unknown(action);
    }
  }

  private get path(): string {
    return this.progress.path ?? this.txn.request.read('path')!;
  }

  private location([kind, target, ...options]: string[]): string {
    const rest = this.path + (options.includes('drop-query') ? '' : this.txn.request.search());
    if (options.some((option) => /^(?:append-slash|set-cookie|clear-cookie|keep-query)/.test(option))) {
      unknown('an option of this redirect');
    }
    return kind === 'location' ? this.format(target) : kind === 'scheme' ? this.format(`${target}://%[hdr(host)]`) + rest : this.format(target).replace(/^\/$/, '') + rest;
  }

  private format(template = ''): string {
    const path = (): string => this.path.replaceAll('%', '%%');
    const resolved = template.replace(/%\[(?:pathq|capture\.req\.uri)\]/g, () => path() + this.txn.request.search().replaceAll('%', '%%')).replace(/%\[path\]/g, path);
    return this.samples.format(resolved, this.txn);
  }
}

function answer(status: number): Outcome {
  return { action: status < 400 ? 'forward' : [404, 421].includes(status) || status >= 500 ? 'not-found' : 'deny', status };
}

function unknown(what: string): never {
  throw new Undecided(`${what} is not modelled`);
}
