import { groupBy, sortedUnique } from '../../core/collections';
import { boundaries } from '../routers/addresses';
import { Literals, Part, withoutPort } from '../routers/router';

const FILLERS = [...'xyzqwj0123456789'];
const TIDY_PATH = /^(?!.*(?:\/\/|\/\.\.?(?:\/|$)))\/[!-~]*$/;
const METHODS = ['GET', 'POST', 'PUT', 'DELETE', 'PATCH', 'HEAD', 'OPTIONS', 'PROPFIND'];

/** The value of a part that nothing has told apart yet. */
export function plainValue(part: Part): string | undefined {
  return ({ host: 'unknown.invalid', path: '/', method: 'GET', source: '203.0.113.1' } as Record<string, string>)[part];
}

/** A value of a part for each class that the literals tell apart. Some classes get more than one. */
export function representatives(part: Part, literals: Literals[], port: number): (string | undefined)[] {
  const all = (kind: 'exact' | 'prefixes' | 'suffixes'): string[] => sortedUnique(literals.flatMap((one) => one[kind] ?? []));
  if (part === 'source') {
    return [plainValue(part), ...sortedUnique(all('exact').flatMap(boundaries))];
  } else if (part === 'method') {
    return [...new Set(['GET', ...all('exact'), METHODS.find((method) => !all('exact').includes(method)) ?? 'OTHER'])];
  }

  const compares = literals.filter(({ exact, prefixes, suffixes }) => exact?.length || prefixes?.length || suffixes?.length);
  const isName = part === 'host' || part === 'sni';
  // A change of case matters only where some comparison ignores it, or for names, where some does not.
  const variesCase = compares.some(({ ignoresCase }) => (isName ? !ignoresCase : ignoresCase));
  const spelled = new Set(variesCase ? [...all('exact'), ...all('prefixes'), ...all('suffixes')] : []);
  const spellings = (texts: string[]): string[] => (variesCase ? sortedUnique(texts.flatMap((text) => caseVariants(text, spelled))) : texts);
  const values = combine(spellings(all('exact')), spellings(all('prefixes')), spellings(all('suffixes')), part === 'path' ? '/' : '', isName);

  if (part === 'path') {
    return [...new Set(['/', ...values])].filter((path) => TIDY_PATH.test(path));
  } else if (!isName) {
    return [undefined, ...values];
  }
  const bare = sortedUnique(values.map(withoutPort)).filter((name) => /^[\w-][\w.-]*$/.test(name));
  const names = [plainValue('host')!, ...bare, ...compares.some(({ ignoresDot }) => ignoresDot) ? bare.map((name) => `${name}.`) : []];
  if (part === 'sni') {
    return ['', ...names];
  }
  const ports = compares.every(({ ignoresPort }) => ignoresPort) ? [] : sortedUnique([`:${port}`, ':1', ...values.flatMap((value) => /:[0-9]+$/.exec(value) ?? [])]);
  return [...names, ...ports.flatMap((suffix) => names.map((name) => name + suffix))];
}

/** What a text is matched by depends only on whether it is a literal, on its longest prefix among them, and on its longest suffix. */
function combine(exact: string[], prefixes: string[], suffixes: string[], start: string, isName: boolean): string[] {
  const [exactSet, prefixSet, suffixSet] = [exact, prefixes, suffixes].map((texts) => new Set(texts));
  const between = (prefix: string, suffix: string, middle: (filler: string) => string): string => {
    const isFresh = (text: string): boolean => !exactSet.has(text) && ![...text].some((_, index) =>
      (index >= prefix.length && prefixSet.has(text.slice(0, index + 1))) || (index < text.length - suffix.length && suffixSet.has(text.slice(index))));
    return FILLERS.map((filler) => prefix + middle(filler) + suffix).find(isFresh) ?? `${prefix}${middle('x-x')}${suffix}`;
  };
  return [...exact, ...prefixes, ...suffixes.map((suffix) => (suffix.startsWith(start) ? suffix : start + suffix)), ...[start, ...prefixes].flatMap((prefix) =>
    ['', ...suffixes].flatMap((suffix) => [
      between(prefix, suffix, (filler) => filler),
      // A wildcard is one label to some routers, and several to others.
      ...isName && suffix ? [between(prefix, suffix, (filler) => `${filler}.${filler}`)] : [],
    ]))];
}

/** The spellings of a text that comparisons by letter case can tell apart: one for each longest prefix and suffix among the literals. */
function caseVariants(text: string, literals: Set<string>): string[] {
  const flip = (char: string): string => (char === char.toLowerCase() ? char.toUpperCase() : char.toLowerCase());
  const indexes = Array.from({ length: text.length }, (_, index) => index);
  const flipped = indexes.map((index) => text.slice(0, index) + flip(text[index]) + text.slice(index + 1));
  const variants = [text.toLowerCase(), ...flipped, text.toUpperCase()];
  const matches = (variant: string): string => JSON.stringify([
    indexes.map((cut) => variant.slice(0, variant.length - cut)).find((prefix) => literals.has(prefix)),
    indexes.map((cut) => variant.slice(cut)).find((suffix) => literals.has(suffix)),
  ]);
  return [text, ...groupBy(variants, matches).map(([first]) => first)];
}
