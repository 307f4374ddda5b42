import { representatives } from './representatives';
import { asRequest, ConcreteRequest, Parts } from '../concrete-request';
import { Door, Literals, Outcome, Part, Router } from '../routers/router';

/** The parts that split the most, and so go first. */
const FIRST_PARTS: Part[] = ['host', 'path'];
const HTTP_PARTS = /^(?:host|path|method|header:|query:)/;

/** A minute or two of work. */
export const MOST_REQUESTS = 5_000_000;

export type Visit = (request: ConcreteRequest, outcomes: Outcome[]) => void;

type Reads = Map<Part, Set<Literals>>;

/**
 * Visits a request of every class that one of the routers can tell apart.
 *
 * It runs the routers, and sees which part of the request they read and what they compare it with. It then runs them for
 * a value of each class of that part, and so on for the next part, until those runs name no new literal. Any request
 * then takes the same branches as one that was run. A part is split only where it is read, so the work grows with the
 * rules and not with their product.
 */
export class Explorer {
  private runs = 0;

  constructor(private readonly routers: Router[], private readonly visit: Visit) {}

  /** Whether it gave up, with some classes not visited. */
  public get isIncomplete(): boolean {
    return this.runs >= MOST_REQUESTS;
  }

  public explore(): void {
    for (const door of doorsOf(this.routers)) {
      this.split({ ...door, tls: false, parts: new Map() }, this.visit);
      this.exploreTls({ ...door, tls: true, parts: new Map() });
    }
  }

  /** SNI and Host may differ. Each SNI is tried with its own host, and each host with one SNI of every kind of session. */
  private exploreTls(base: ConcreteRequest): void {
    const sessionOf = (outcomes: Outcome[]): string => JSON.stringify(outcomes.map(({ session }) => session));
    const sniBySession = new Map<string, string>();
    this.splitBy('sni', base, new Map(), (request, outcomes) => {
      const sni = request.parts.get('sni')!;
      if (outcomes.some(({ session }) => session !== undefined) && !sniBySession.get(sessionOf(outcomes))) {
        sniBySession.set(sessionOf(outcomes), sni);
      }
      return sni === '' && this.visit(request, outcomes);
    }, HTTP_PARTS);

    const seen = new Set<string>();
    const keyOf = ({ parts }: ConcreteRequest, outcomes: Outcome[]): string => JSON.stringify([sessionOf(outcomes), ...[...parts].filter(([part]) => part !== 'sni')]);
    this.split(base, (request, outcomes) => {
      seen.add(keyOf(request, outcomes));
      this.visit(request, outcomes);
    });
    for (const sni of sniBySession.values()) {
      this.split({ ...base, parts: new Map([['sni', sni]]) }, (request, outcomes) => seen.has(keyOf(request, outcomes)) || this.visit(request, outcomes));
    }
  }

  /** @param frozen the parts that keep their plain values */
  private split(request: ConcreteRequest, visit: Visit, frozen?: RegExp): Reads {
    const reads: Reads = new Map();
    if (this.isIncomplete) {
      return reads;
    }
    this.runs++;
    const view = asRequest(request, (part, literals) => {
      const known = reads.get(part) ?? reads.set(part, new Set()).get(part)!;
      return literals && known.add(literals);
    });
    const outcomes = this.routers.map((router) => router.route(view));
    const open = [...FIRST_PARTS, ...reads.keys()].find((part) => reads.has(part) && !request.parts.has(part) && !frozen?.test(part));
    if (open) {
      return this.splitBy(open, request, reads, visit, frozen);
    }
    visit(request, outcomes);
    return reads;
  }

  private splitBy(part: Part, request: ConcreteRequest, reads: Reads, visit: Visit, frozen?: RegExp): Reads {
    const literals = reads.get(part) ?? reads.set(part, new Set()).get(part)!;
    const tried = new Set<string | undefined>();
    for (let known = -1; known < literals.size && !this.isIncomplete;) {
      known = literals.size;
      for (const value of representatives(part, [...literals], request.port).filter((one) => !tried.has(one) && tried.add(one))) {
        const parts: Parts = new Map(request.parts).set(part, value);
        // Only what was read of this part and of those before it can change what is tried above.
        this.split({ ...request, parts }, visit, frozen).forEach((found, read) => parts.has(read)
          && found.forEach((one) => (reads.get(read) ?? reads.set(read, new Set()).get(read)!).add(one)));
      }
    }
    return reads;
  }
}

/** Manifests name no address, so beside a config that does, they are taken to listen on each of its addresses. */
function doorsOf(routers: Router[]): Door[] {
  const doors = routers.flatMap((router) => router.doors);
  const named = new Set(doors.filter(({ address }) => address).map(({ port }) => port));
  const ofConfigs = new Set(routers.filter(({ dialect }) => dialect === 'edge').flatMap((router) => router.doors));
  const wanted = doors.filter((door) => ofConfigs.has(door) || !named.has(door.port));
  return [...new Map(wanted.map((door) => [`${door.address} ${door.port}`, door])).values()].sort((a, b) => a.port - b.port);
}
