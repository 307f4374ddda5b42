import { Ledger } from './ledger';
import { writtenWords } from './words';
import { Directive, HaproxyConfig } from '../../../haproxy-cfg/parse';

const SECRET_NAME = /authorization|password|passwd|secret|token|api[-_]?key|(?:auth|access|private)[-_]key/i;
const BEFORE_SECRET = /^(?:(?:insecure-)?password|dynamic-cookie-key|cluster-secret)$/;
const BEFORE_NAME = /^(?:(?:set|add)-header|hdr|(?:pre)?setenv)$/;
const NAMED_SAMPLE = /^(?:req\.)?(?:f?hdr|urlp|url_param|cook)\w*\(([^)]*)\)/;
const HOLDS_SECRET = /authorization: *\S|^AUTH \S|:\/\/[^/:@]+:[^/@]+@/i;

export interface WithoutSecrets {
  readonly lines: string[];
  /** Lines for `global` that stop HAProxy where a variable is missing, since an empty password would let anyone in. */
  readonly guards: string[];
}

/** Puts an environment variable in the place of each secret, because a spec goes into Git. Line numbers stay. */
export function removeSecrets(config: HaproxyConfig, ledger: Ledger): WithoutSecrets {
  const lines = [...config.lines];
  const variables: string[] = [];
  for (const directive of config.sections.flatMap(({ directives }) => directives)) {
    const words = writtenWords(config, directive);
    const own = secretPositions(directive).filter((index) => words[index] !== undefined && !/"[^"]*\$\{?\w+\}?"$/.test(words[index])).map((index) => {
      const name = `EDGE_SECRET_${variables.length + 1}`;
      const user = directive.words[0] === 'stats' ? /^[\w.@-]+:/.exec(directive.words[index])?.[0] : undefined;
      variables.push(name);
      words[index] = `"${user ?? ''}\${${name}}"`;
      return name;
    });
    if (own.length > 0) {
      lines[directive.line - 1] = /^\s*/.exec(lines[directive.line - 1])![0] + words.join(' ');
      ledger.report(directive, 'secret-removed', `This line has a secret, which is left out of the result. Set ${own.join(' and ')} to it in HAProxy's environment, or HAProxy will not start.`, 'error');
    }
  }
  return { lines, guards: variables.flatMap((name) => [`.if streq("x\${${name}}",x)`, `.alert "Set ${name} in the environment."`, '.endif']) };
}

/** Whether a comment, or a list that a line reads, may hold a secret. */
export function hintsAtSecret(text: string): boolean {
  return SECRET_NAME.test(text) || HOLDS_SECRET.test(text) || /\bstats\s+auth\b|http_auth|cookie-key|\b(?:pass|pwd?)\b/i.test(text);
}

function secretPositions({ words }: Directive): number[] {
  const isMatched = valuesMatchedAsSecrets(words);
  return words.flatMap((word, index) => {
    const [before, last] = [words[index - 2] ?? '', words[index - 1] ?? ''];
    const isSecret = (BEFORE_SECRET.test(last) && (words[0] === 'user' ? index > 2 : index === 1))
      || (index === 2 && before === 'stats' && last === 'auth')
      || (BEFORE_NAME.test(before) && SECRET_NAME.test(last) && !/^(?:\w+ )?%\[(?!.*\bstr\()[^\]]*\]$/.test(word))
      || HOLDS_SECRET.test(word)
      || isMatched.has(index);
    return isSecret ? index : [];
  });
}

/** The positions of the values that an ACL compares a token or a key with. */
function valuesMatchedAsSecrets(words: string[]): Set<number> {
  const positions = new Set<number>();
  let isSecret = false;
  words.forEach((word, index) => {
    if (words[index - 1] === '{' || (index === 2 && words[0] === 'acl')) {
      isSecret = SECRET_NAME.test(NAMED_SAMPLE.exec(word)?.[1] ?? '') && !/_(?:cnt|len)\(/.test(word);
    } else if (word === '}' || (words[index - 1] === '-m' && /^(?:len|int)$/.test(word))) {
      isSecret = false;
    } else if (isSecret && !/^-[-\w]$/.test(word) && !/^-[fmu]$/.test(words[index - 1]) && !/^(?:Bearer|Basic) ?$/i.test(word)) {
      positions.add(index);
    }
  });
  return positions;
}
