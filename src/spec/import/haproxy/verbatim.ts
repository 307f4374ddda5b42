import { Ledger } from './ledger';
import { hintsAtSecret } from './secrets';
import { isPreprocessorLine } from './words';
import { HaproxyConfig, isProxy, Section } from '../../../haproxy-cfg/parse';

/** The lines of a section, with the comments just above it. */
export interface Span {
  readonly section: Section;
  readonly first: number;
  readonly last: number;
}

export function spansOf({ lines, sections }: HaproxyConfig): Span[] {
  const firsts = sections.map(({ header }, index) => {
    let first = header.line;
    // What stands above the first section is about the file.
    while (index > 0 && lines[first - 2].startsWith('#')) {
      first--;
    }
    return first;
  });
  return sections.map((section, index) => ({ section, first: firsts[index], last: (firsts[index + 1] ?? lines.length + 1) - 1 }));
}

/** Whether some `.if` block reaches beyond one section, so that no section can be moved by itself. */
export function hasWideBlocks({ lines, sections }: HaproxyConfig): boolean {
  return sections.some(({ header }) => header.conditional) || lines.slice(0, sections[0].header.line).some(isPreprocessorLine);
}

/** The text of the sections that are not translated, and of the `defaults` that they need, in their order. */
export function keptSections(config: HaproxyConfig, isTranslated: (section: Section) => boolean, ledger: Ledger): string | undefined {
  const inherited = (proxies: Section[]): Set<Section> => {
    const found = new Set<Section>();
    for (let { defaults } of proxies) {
      for (; defaults && !found.has(defaults); defaults = defaults.defaults) {
        found.add(defaults);
      }
    }
    return found;
  };
  const proxies = config.sections.filter(isProxy);
  const [needed, used] = [proxies.filter((proxy) => !isTranslated(proxy)), proxies].map(inherited);
  const spans = spansOf(config).filter(({ section }) => (section.keyword === 'defaults' ? needed.has(section) || !used.has(section) : !isTranslated(section)));
  return spans.length === 0 ? undefined : textOf(config, spans, ledger);
}

/** The whole config, as one text. */
export function keptConfig(config: HaproxyConfig, ledger: Ledger): string {
  const [span, ...others] = spansOf(config);
  const first = Math.min(span.first, config.lines.findIndex(isPreprocessorLine) + 1 || Infinity);
  return textOf(config, [{ ...span, first }, ...others], ledger, true);
}

function textOf({ lines }: HaproxyConfig, spans: Span[], ledger: Ledger, mayLackDefaults = false): string {
  const texts = spans.map(({ section, first, last }) => {
    const ends = new Map([section.header, ...section.directives].map(({ line, end }) => [line, end]));
    return lines.slice(first - 1, last).flatMap((text, index) => {
      const line = first + index;
      const end = ends.get(line) ?? (isPreprocessorLine(text) ? text.length : 0);
      if (end > 0) {
        ledger.keep({ line });
      }
      const isComment = /^\s*(?:#|$)/.test(text.slice(end));
      return isComment && !hintsAtSecret(text.slice(end)) ? text.slice(0, end) + text.slice(end).trimEnd() : text.slice(0, end) || [];
    }).join('\n').replace(/\n+$/, '');
  });
  // A proxy with no defaults above it would inherit the edge's.
  const needsDefaults = mayLackDefaults || spans.some(({ section }) => isProxy(section) && !section.defaults);
  return `${[...needsDefaults ? ['defaults'] : [], ...texts].join('\n\n')}\n`;
}
