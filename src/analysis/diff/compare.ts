import { Explorer, MOST_REQUESTS } from './explore';
import { changesOutsideModels } from './unmodelled';
import { sha256 } from '../../core/names';
import { ConcreteRequest, curlOf, valueOf } from '../concrete-request';
import { describeOutcome, Kind, kindOfChange, KINDS } from '../outcomes';
import { Outcome, Router, Source, withoutPort } from '../routers/router';
import { Routing } from '../routing';

/** Classes of requests that differ in the same way, between the same two rules. */
export interface Difference {
  /** Changes when anything about the difference does, so that accepting it accepts no other. */
  readonly id: string;
  readonly kind: Kind;
  readonly classes: number;
  readonly request: ConcreteRequest;
  readonly old: Outcome;
  readonly next: Outcome;
}

/** A rule that cannot be decided, with one of the requests that it may touch. */
export interface Unproven {
  readonly source: string;
  readonly reason: string;
  readonly classes: number;
  readonly request?: ConcreteRequest;
}

export interface Comparison {
  readonly differences: Difference[];
  readonly unproven: Unproven[];
  readonly classes: number;
}

export function compareRoutings(old: Routing, next: Routing): Comparison {
  const comparison = compareRouters(pairUp(old.routers, next.routers));
  const unread = changesOutsideModels(old.inventory, next.inventory).map(({ object, source }) =>
    ({ source, reason: `this ${object.kind} differs, and what it routes is not modelled`, classes: 0 }));
  return { ...comparison, unproven: [...comparison.unproven, ...unread] };
}

/** Each router beside its namesake, else beside one of its dialect, else beside the first. */
export function pairUp(old: Router[], next: Router[]): [Router, Router][] {
  const partner = ({ dialect, name }: Router, others: Router[]): Router =>
    others.find((other) => other.dialect === dialect && other.name === name) ?? others.find((other) => other.dialect === dialect) ?? others[0];
  const pairs = next.map((router): [Router, Router] => [partner(router, old), router]);
  return [...pairs, ...old.filter((router) => !pairs.some(([paired]) => paired === router)).map((router): [Router, Router] => [router, partner(router, next)])];
}

export function compareRouters(pairs: [Router, Router][]): Comparison {
  const groups = new Map<string, Omit<Difference, 'id' | 'classes'> & { members: string[] }>();
  const doubts = new Map<string, { source: Source; reason: string; request: ConcreteRequest; classes: number }>();
  const numbers = new Map<Source | undefined, number>();
  const numberOf = (source: Source | undefined): number => numbers.get(source) ?? numbers.set(source, numbers.size).get(source)!;
  const unproven: Unproven[] = [];
  let classes = 0;

  const visit = (request: ConcreteRequest, [old, next]: Outcome[]): void => {
    classes++;
    const open = [...old.doubts ?? [], ...next.doubts ?? []];
    for (const { source, reason } of open) {
      const key = `${numberOf(source)} ${reason}`;
      (doubts.get(key) ?? doubts.set(key, { source, reason, request, classes: 0 }).get(key)!).classes++;
    }
    const kind = open.length === 0 ? kindOfChange(old, next) : undefined;
    if (kind) {
      const host = withoutPort(valueOf(request.parts, 'host')!).toLowerCase().replace(/\.$/, '');
      // Where only the SNI of another host shows it, one example will do.
      const where = request.parts.has('sni') && kind !== 'lost-restriction' && [old, next].some(({ session }) => session === undefined)
        ? [request.parts.get('sni')] : [host, request.tls, numberOf(old.source), numberOf(next.source), old.action, next.action];
      const key = [kind, ...where].join();
      const group = groups.get(key) ?? groups.set(key, { kind, request, old, next, members: [] }).get(key)!;
      group.members.push([curlOf(request), describeOutcome(old, next), describeOutcome(next, old)].join());
    }
  };
  for (const pair of pairs) {
    const explorer = new Explorer(pair, visit);
    explorer.explore();
    unproven.push(...explorer.isIncomplete ? [{ source: pair[1].name, reason: `there are more than ${MOST_REQUESTS} classes of requests`, classes: 0 }] : []);
  }

  const differences = [...groups.values()]
    .map(({ members, ...group }) => ({ ...group, classes: members.length, id: sha256(members.sort().join('\n')).toString('hex', 0, 6) }))
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
  const distinct = new Map([...doubts.values()].map((doubt) => ({ ...doubt, source: doubt.source() })).map((doubt) => [doubt.source + doubt.reason, doubt]));
  return { differences, unproven: [...unproven, ...distinct.values()], classes };
}
