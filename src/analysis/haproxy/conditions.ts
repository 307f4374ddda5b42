import { isValid, isValidCIDR, parse, parseCIDR } from 'ipaddr.js';
import { Samples, Transaction } from './samples';
import { MatchKind, parseExpression, Patterns, Undecided, Value } from './values';
import { begins, Directive, Section } from '../../haproxy-cfg/parse';
import { addressList } from '../routers/addresses';
import { Literals, memoized } from '../routers/router';

type Test = (txn: Transaction, found: Findings) => boolean;

/** What a condition tells beside its result. */
export interface Findings {
  /** The list of users that it asked. The model takes the client to have a right password. */
  auth?: string;
}

const KINDS: Record<string, MatchKind | undefined> = { str: 'exact', beg: 'prefixes', end: 'suffixes' };
const SUFFIXED = /^(hdr|path|base|url|urlp|ssl_fc_sni)_(beg|end|sub|dir|dom|reg|len)(?=\(|,|$)/;
const PREDEFINED: Record<string, string | undefined> = {
  TRUE: 'always_true',
  FALSE: 'always_false',
  HTTP: 'req.proto_http',
  LOCALHOST: 'src 127.0.0.0/8 ::1',
  METH_GET: 'method GET HEAD',
  ...Object.fromEntries(['CONNECT', 'DELETE', 'HEAD', 'OPTIONS', 'POST', 'PUT', 'TRACE'].map((method) => [`METH_${method}`, `method ${method}`])),
};

const CHALLENGES = '/.well-known/acme-challenge/';
/** The expressions of generated configs, with the literals that decide them for tidy paths. */
const KNOWN_EXPRESSIONS = new Map<string, Literals>([
  ['^/\\.well-known/acme-challenge/[A-Za-z0-9_-]+$', { exact: [CHALLENGES, `${CHALLENGES}x/`], prefixes: [CHALLENGES] }],
  ['%00|;[^/]*(%2f|%5c|\\\\)', {}],
  ['/[.][.]?(/|$)', {}],
]);

/** Evaluates the `if` and `unless` of one proxy's rules. It throws only where the result hangs on what it cannot decide. */
export class Conditions {
  private readonly acls = new Map<string, Test[]>();
  private readonly compiled = memoized((directive: Directive) => this.compile(directive.words.slice(conditionStart(directive))));

  constructor(section: Section, private readonly samples: Samples) {
    for (const directive of [...section.defaults?.directives ?? [], ...section.directives].filter((line) => begins(line, 'acl'))) {
      const [, name, ...words] = directive.words;
      const test = directive.conditional || directive.usesEnvironment ? undecided(`the ACL ${name} depends on the environment`) : lazily(() => this.compileAcl(words));
      this.acls.get(name)?.push(test) ?? this.acls.set(name, [test]);
    }
  }

  public holds(directive: Directive, txn: Transaction, found: Findings = {}): boolean {
    return this.compiled(directive)(txn, found);
  }

  private compile([keyword, ...words]: string[]): Test {
    const alternatives: Test[][] = [[]];
    for (let index = 0, negated = false; index < words.length; index++) {
      const word = words[index].replace(/^!+/, (marks) => (negated = negated !== (marks.length % 2 === 1), ''));
      if (word === '||' || word.toLowerCase() === 'or') {
        alternatives.push([]);
      } else if (word) {
        const end = word === '{' ? (words.indexOf('}', index) + 1 || words.length + 1) - 1 : index;
        const test = word === '{' ? this.compileAcl(words.slice(index + 1, end)) : this.named(word);
        alternatives.at(-1)!.push(negated ? not(test) : test);
        [index, negated] = [end, false];
      }
    }
    const test = any(alternatives.map((terms) => not(any(terms.map(not)))));
    return keyword === 'unless' ? not(test) : test;
  }

  private named(name: string): Test {
    const predefined = Object.hasOwn(PREDEFINED, name) && PREDEFINED[name];
    return this.acls.has(name) ? any(this.acls.get(name)!) : predefined ? this.compileAcl(predefined.split(' ')) : undecided(`the ACL ${name} is not known`);
  }

  private compileAcl([criterion = '', ...words]: string[]): Test {
    const expression = criterion.replace(SUFFIXED, '$1');
    const values: string[] = [];
    let [method, ignoresCase] = [SUFFIXED.exec(criterion)?.[2], false];
    while (words[0]?.startsWith('-')) {
      const flag = words.shift();
      const listed = flag === '-f' ? this.samples.linesOf(words[0] ?? '') : [];
      if (!listed) {
        return undecided(`the list ${words[0]} is not beside the config`);
      } else if (flag === '--') {
        break;
      }
      listed.forEach((line) => values.push(line));
      ignoresCase ||= flag === '-i';
      const argument = /^-[fmu]$/.test(flag!) ? words.shift() : undefined;
      method = flag === '-m' ? argument : method;
    }
    const matches = matcher(method ?? defaultMethod(expression, values.length + words.length), [...values, ...words], ignoresCase);
    return (txn, found) => {
      const value = this.samples.evaluate(expression, txn);
      if (value?.credentials !== undefined) {
        found.auth = value.credentials;
        return true;
      }
      return value !== undefined && matches(value, txn);
    };
  }
}

/** Where the condition of a rule starts. It is past the end if there is none. */
export function conditionStart({ words }: Directive): number {
  return (words.findIndex((word) => word === 'if' || word === 'unless') + 1 || words.length + 1) - 1;
}

function defaultMethod(expression: string, count: number): string {
  const calls = parseExpression(expression);
  const { name } = calls.at(-1)!;
  return /^(?:src|dst)$/.test(name) ? 'ip' : /_port$|hello_type$/.test(name) ? 'int' : count === 0 ? 'bool' : 'str';
}

function matcher(method: string, values: string[], ignoresCase: boolean): (value: Value, txn: Transaction) => boolean {
  const kind = KINDS[method];
  if (kind) {
    const patterns = new Patterns(kind, values, ignoresCase);
    return (value, { request }) => patterns.find(value, request) !== undefined;
  }
  const list = method === 'ip' ? addressList(values) : undefined;
  const fold = (text: string): string => (ignoresCase ? text.toLowerCase() : text);
  return ({ text, from }, { request }) => {
    if (method === 'found') {
      return true;
    } else if (list && from?.part === 'source') {
      return list.has(request);
    } else if (list && from?.part === 'address' && isValid(text)) {
      return values.some((value) => (isValidCIDR(value) ? value.includes(':') === text.includes(':') && parse(text).match(parseCIDR(value)) : value === text));
    } else if (method === 'reg' && from?.part === 'path' && values.every((value) => KNOWN_EXPRESSIONS.has(value))) {
      return values.some((value) => new RegExp(value, ignoresCase ? 'i' : '').test(request.read('path', KNOWN_EXPRESSIONS.get(value))!));
    } else if (!from && method === 'sub') {
      return values.some((value) => fold(text).includes(fold(value)));
    } else if (!from && method === 'bool') {
      return text !== '0';
    } else if (!from && method === 'int' && values.every((value) => /^(?:eq|[0-9]+(?:[:-][0-9]+)?)$/.test(value))) {
      return values.map((value) => value.split(/[:-]/).map(Number)).some(([low, high = low]) => Number(text) >= low && Number(text) <= high);
    }
    throw new Undecided(method === 'reg' ? 'it has a regular expression' : `matching by "${method}" is not modelled here`);
  };
}

function undecided(reason: string): Test {
  return () => {
    throw new Undecided(reason);
  };
}

function lazily(make: () => Test): Test {
  let test: Test | undefined;
  return (txn, found) => (test ??= make())(txn, found);
}

function not(test: Test): Test {
  return (txn, found) => !test(txn, found);
}

/** One test that holds settles it, whatever the undecided ones would say. */
function any(tests: Test[]): Test {
  return (txn, found) => {
    let open: Undecided | undefined;
    for (const test of tests) {
      try {
        if (test(txn, found)) {
          return true;
        }
      } catch (error) {
        if (!(error instanceof Undecided)) {
          throw error;
        }
        open ??= error;
      }
    }
    if (open) {
      throw open;
    }
    return false;
  };
}
