import { Comparison } from './compare';
import { groupBy } from '../../core/collections';
import { curlOf, urlOf } from '../concrete-request';
import { describeOutcome, Kind } from '../outcomes';
import { readText } from '../text-files';

const TITLES: Record<Kind, string> = {
  'lost-restriction': 'A restriction is lost',
  'lost': 'No longer served',
  'rerouted': 'Goes elsewhere',
  'changed': 'Served differently',
  'newly-served': 'Newly served',
};

/** GitHub takes 65,536 characters in a comment. */
const MOST_IN_MARKDOWN = 100;

/** Its fields are the JSON output. */
export interface Report {
  readonly result: 'same' | 'different' | 'not-proven';
  readonly classes: number;
  readonly differences: {
    readonly id: string;
    readonly kind: Kind;
    readonly classes: number;
    readonly url: string;
    readonly curl: string;
    readonly old: { readonly outcome: string; readonly source: string | null };
    readonly new: { readonly outcome: string; readonly source: string | null };
  }[];
  readonly notProven: { readonly source: string; readonly reason: string; readonly curl: string | null }[];
  readonly accepted: string[];
  /** The accepted IDs that no difference has any more. */
  readonly stale: string[];
}

/** The first word of each line that is no comment. */
export function readAccepted(path: string): string[] {
  return readText(path).split(/[\r\n]+/).flatMap((line) => /^\s*([^\s#]+)/.exec(line)?.[1].toLowerCase() ?? []);
}

export function reportOf({ differences, unproven, classes }: Comparison, acceptedIds: string[] = []): Report {
  const [accepted, found] = [new Set(acceptedIds), new Set(differences.map(({ id }) => id))];
  const open = differences.filter(({ id }) => !accepted.has(id));
  return {
    result: open.length > 0 ? 'different' : unproven.length > 0 ? 'not-proven' : 'same',
    classes,
    differences: open.map(({ id, kind, request, old, next, classes: count }) => ({
      id,
      kind,
      classes: count,
      url: urlOf(request),
      curl: curlOf(request),
      old: { outcome: describeOutcome(old, next), source: old.source?.() ?? null },
      new: { outcome: describeOutcome(next, old), source: next.source?.() ?? null },
    })),
    notProven: unproven.map(({ source, reason, request }) => ({ source, reason, curl: request ? curlOf(request) : null })),
    accepted: [...accepted].filter((id) => found.has(id)),
    stale: [...accepted].filter((id) => !found.has(id)),
  };
}

function summaryOf({ result, classes, differences, notProven, accepted }: Report): string {
  const counts = `${differences.length} different, ${notProven.length} not proven, ${accepted.length} accepted`;
  return `${{ 'same': 'The same', 'different': 'Different', 'not-proven': 'Not proven' }[result]}: ${classes} classes of requests compared; ${counts}.`;
}

function sections(report: Report, differences = report.differences): [string, string[]][] {
  const side = (label: string, { outcome, source }: Report['differences'][0]['old']): string => `  ${label}: ${outcome}${source ? `  (${source})` : ''}`;
  const unproven = report.notProven.slice(0, differences === report.differences ? undefined : MOST_IN_MARKDOWN)
    .flatMap(({ source, reason, curl }) => [`${source}: ${reason}`, ...curl ? [`  such as: ${curl}`] : []]);
  return [
    ...groupBy(differences, ({ kind }) => kind).map((group): [string, string[]] =>
      [TITLES[group[0].kind], group.flatMap((one) => [one.curl, side('old', one.old), side('new', one.new), `  id:  ${one.id}`])]),
    ...unproven.length > 0 ? [['Not proven', unproven] as [string, string[]]] : [],
  ].map(([title, lines]) => [title, lines.map((line) => line.replace(/\p{Cc}/gu, '?'))]);
}

export function asText(report: Report): string {
  return [...sections(report).map(([title, lines]) => [`${title}:`, ...lines.map((line) => `  ${line}`), ''].join('\n')), summaryOf(report)].join('\n');
}

/** Users' text goes into indented code blocks, which nothing in it can end. */
export function asMarkdown(report: Report): string {
  const more = report.differences.length - MOST_IN_MARKDOWN;
  return [
    `**${summaryOf(report)}**`,
    ...sections(report, report.differences.slice(0, MOST_IN_MARKDOWN)).map(([title, lines]) => `### ${title}\n\n${lines.map((line) => `    ${line}`).join('\n')}`),
    ...more > 0 ? [`And ${more} more.`] : [],
  ].join('\n\n');
}
