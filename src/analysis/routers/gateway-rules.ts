import { Attached, compareAges } from './gateway-listeners';
import { Doubt, headerChange, Literals, Outcome, Part, Request, Source, withoutPort } from './router';
import { groupBy } from '../../core/collections';
import { listOf } from '../manifests';

/** One match of one rule of an HTTPRoute. */
export interface RuleMatch {
  readonly attached: Attached;
  readonly rule: any;
  readonly type: string;
  /** A prefix has no final slash, unless the implementation takes it for a raw string. */
  readonly path: string;
  readonly conditions: { readonly part: Part; readonly literals: Literals }[];
  readonly doubts: Doubt[];
  /** The more specific match has the higher numbers. */
  readonly rank: number[];
  readonly source: Source;
}

/** The matches of the routes for one hostname, by path. */
export interface MatchTable {
  readonly exact: Map<string, RuleMatch[]>;
  readonly prefixes: Map<string, RuleMatch[]>;
  /** Of paths that are regular expressions. Their rank is the implementation's to choose, so they may touch any request. */
  readonly doubts: Doubt[];
  readonly literals: Literals;
}

export function matchesOf(attached: Attached, isHug: boolean): RuleMatch[] {
  const { manifest } = attached;
  // The API server gives a route with no rules one that matches everything.
  const rules = listOf(manifest.object.spec.rules ?? [{}]);
  return rules.flatMap((rule, index) => (listOf(rule.matches).length > 0 ? listOf(rule.matches) : [{}]).map((match): RuleMatch => {
    const { type = 'PathPrefix', value = '/' } = match.path ?? {};
    const source = (): string => manifest.sourceOf('spec', 'rules', index);
    const [headers, query] = [firstOfEachName(match.headers), listOf(match.queryParams)].map((fields) => (isHug ? [] : fields));
    const method = isHug ? undefined : match.method;
    const fields = [
      ...method ? [{ part: 'method' as Part, value: method }] : [],
      ...headers.map((header) => ({ ...header, part: `header:${String(header.name).toLowerCase()}` })),
      ...query.map((parameter) => ({ ...parameter, part: `query:${parameter.name}` })),
    ];
    return {
      attached,
      rule,
      type,
      path: type === 'PathPrefix' && !isHug ? String(value).replace(/\/+$/, '') : String(value),
      conditions: fields.filter((field) => field.type !== 'RegularExpression').map((field) => ({ part: field.part, literals: { exact: [String(field.value)] } })),
      doubts: fields.filter((field) => field.type === 'RegularExpression').map(({ name }) => ({ source, reason: `"${name}" is matched by a regular expression` })),
      rank: [Number(Boolean(method)), headers.length, query.length],
      source,
    };
  }));
}

export function matchTable(routes: Attached[], isHug: boolean): MatchTable {
  const [exact, prefixes] = [new Map<string, RuleMatch[]>(), new Map<string, RuleMatch[]>()];
  const matches = routes.flatMap((attached) => matchesOf(attached, isHug))
    .sort((a, b) => compareRanks(a, b) || compareAges(a.attached.manifest, b.attached.manifest));
  for (const match of matches.filter(({ type }) => type !== 'RegularExpression')) {
    const table = match.type === 'Exact' ? exact : prefixes;
    table.get(match.path)?.push(match) ?? table.set(match.path, [match]);
  }
  const starts = [...prefixes.keys()];
  return {
    exact,
    prefixes,
    doubts: matches.filter(({ type }) => type === 'RegularExpression').map(({ source }) => ({ source, reason: 'the path is matched by a regular expression' })),
    literals: { exact: [...exact.keys(), ...starts.filter(Boolean)], prefixes: [...starts.map((start) => `${start.replace(/\/$/, '')}/`), ...isHug ? starts : []] },
  };
}

export function compareRanks(a: RuleMatch, b: RuleMatch): number {
  return a.rank.map((value, index) => b.rank[index] - value).find(Boolean) ?? 0;
}

/** Of header matches whose names differ only in case, the later ones are ignored. */
function firstOfEachName(headers: unknown): any[] {
  return groupBy(listOf(headers), ({ name }) => String(name).toLowerCase()).map(([first]) => first);
}

/** The matches that fit a path, the most specific first. */
export function candidatesFor({ exact, prefixes }: MatchTable, path: string, isHug: boolean): RuleMatch[][] {
  const candidates = [exact.get(path)];
  for (let length = path.length; length >= 0; length--) {
    candidates.push(isHug || length === path.length || path[length] === '/' ? prefixes.get(path.slice(0, length)) : undefined);
  }
  return candidates.filter((group) => group !== undefined);
}

/** What a rule's filters do: a redirect, or changes to a request that goes on. */
export function applyFilters(match: RuleMatch, request: Request, isHug: boolean, doubts: Doubt[]): Partial<Outcome> {
  const path = request.read('path')!;
  const newPath = (change: any): string => (change?.type === 'ReplaceFullPath' ? change.replaceFullPath
    : change ? String(change.replacePrefixMatch ?? '').replace(/\/$/, '') + path.slice(match.path.replace(/\/$/, '').length) || '/' : path);
  const headers: string[] = [];
  let forwardedPath = path;

  for (const filter of listOf(match.rule.filters)) {
    const side = filter.requestHeaderModifier ? 'request' : 'response';
    const { set, add, remove } = filter.requestHeaderModifier ?? filter.responseHeaderModifier ?? {};
    headers.push(
      ...listOf(set).flatMap(({ name, value }) => headerChange(side, 'set', name, value)),
      ...listOf(add).flatMap(({ name, value }) => headerChange(side, 'add', name, value)),
      ...listOf(remove).flatMap((name) => headerChange(side, 'remove', name)),
    );
    if (filter.requestRedirect) {
      const { scheme, hostname, port, path: change, statusCode = 302 } = filter.requestRedirect;
      const origin = `${scheme ?? (request.tls ? 'https' : 'http')}://${hostname ?? withoutPort(request.read('host')!)}`;
      const portText = port ?? (scheme ? undefined : request.port);
      const search = isHug && (hostname ?? port ?? change) ? '' : request.search();
      return { action: 'redirect', status: statusCode, location: `${origin}${portText ? `:${portText}` : ''}${newPath(change)}${search}` };
    } else if (filter.urlRewrite) {
      forwardedPath = newPath(filter.urlRewrite.path);
      headers.push(...filter.urlRewrite.hostname ? headerChange('request', 'set', 'host', filter.urlRewrite.hostname) : []);
    } else if (!/HeaderModifier$|^RequestMirror$/.test(filter.type)) {
      doubts.push({ source: match.source, reason: `the filter ${filter.type} is not modelled` });
    }
  }
  if (listOf(match.rule.backendRefs).some(({ filters }) => listOf(filters).length > 0)) {
    doubts.push({ source: match.source, reason: 'filters on a backend are not modelled' });
  }
  return { forwardedPath, headers };
}
