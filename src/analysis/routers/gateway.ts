import { GatewayBackends } from './gateway-backends';
import { Attached, compareAges, GatewayListener, GatewayListeners, GatewayTopology } from './gateway-listeners';
import { applyFilters, candidatesFor, compareRanks, matchTable, RuleMatch } from './gateway-rules';
import { Inventory } from './inventory';
import { CLOSED, Door, Doubt, hostLiterals, Literals, memoized, Outcome, Request, Router, withoutPort } from './router';
import { groupBy } from '../../core/collections';
import { HUG_CONTROLLER_NAME } from '../../gateway/profile';
import { patternsCovering } from '../../migration/shared-hosts';
import { listOf, Manifest } from '../manifests';

const TIED = 'two routes match equally well, and the older one wins';

/** A Gateway by the specification, or as HAProxy Unified Gateway 1.0 runs it. */
export class GatewayRouter implements Router {
  public readonly dialect = 'gateway';
  public readonly name: string;
  public readonly doors: Door[];
  public readonly isHug: boolean;

  private readonly byPort: Map<number, { readonly listeners: Map<string, GatewayListener>; readonly literals: Literals }>;
  private readonly backends: GatewayBackends;
  private readonly tableOf = memoized((routes: Attached[]) => matchTable(routes, this.isHug));
  private readonly routesOf = memoized((listener: GatewayListener) => {
    const byHost = new Map(groupBy(listener.routes, ({ hostname }) => hostname).map((routes) => [routes[0].hostname, routes]));
    return { byHost, literals: hostLiterals(byHost.keys()) };
  });

  /** @param isHug holds for a class that is not in the files */
  constructor(
    public readonly gateway: GatewayListeners,
    topology: GatewayTopology,
    private readonly inventory: Inventory,
    isHug: boolean,
  ) {
    const controller = inventory.find('GatewayClass', '', gateway.manifest?.object.spec?.gatewayClassName)?.object.spec?.controllerName;
    this.name = gateway.name;
    this.isHug = controller ? controller === HUG_CONTROLLER_NAME : isHug;
    this.byPort = new Map(groupBy(gateway.listeners.filter(({ protocol }) => protocol !== 'UDP'), ({ port }) => String(port))
      .map(servingListeners).filter((sharing) => sharing.length > 0)
      .map((sharing) => [sharing[0].port, {
        listeners: new Map(sharing.map((listener): [string, GatewayListener] => [listener.hostname, listener]).reverse()),
        literals: hostLiterals(sharing.map(({ hostname }) => hostname)),
      }]));
    this.doors = [...this.byPort.keys()].map((port) => ({ port }));
    this.backends = new GatewayBackends(gateway.manifest, topology, inventory);
  }

  public route(request: Request): Outcome {
    const port = this.byPort.get(request.port);
    const listenerFor = (part: 'sni' | 'host'): GatewayListener | undefined =>
      port && mostSpecific(port.listeners, request.read(part, port.literals)!)[0];
    if (!port || request.tls === (port.listeners.values().next().value!.protocol === 'HTTP')) {
      return CLOSED;
    }
    if (!request.tls) {
      return this.routeHttp(listenerFor('host'), request);
    }
    const listener = listenerFor('sni');
    if (listener?.protocol !== 'HTTPS') {
      return listener ? this.routeTls(listener, request) : CLOSED;
    }
    const byHost = listenerFor('host');
    if (byHost && byHost !== listener) {
      request.trace?.(listener.source, `the SNI belongs to the listener "${listener.name}" and the host does not, which some Gateways answer with 421`);
    }
    return { ...this.routeHttp(byHost?.protocol === 'HTTPS' ? byHost : undefined, request), certificate: listener.certificate, connection: '' };
  }

  private routeTls(listener: GatewayListener, request: Request): Outcome {
    const { byHost, literals } = this.routesOf(listener);
    const [rivals = []] = mostSpecific(byHost, request.read('sni', literals)!);
    const [attached] = [...rivals].sort((a, b) => compareAges(a.manifest, b.manifest));
    if (!attached) {
      return CLOSED;
    }
    const { manifest } = attached;
    const source = (): string => manifest.source;
    const isTied = rivals.some((rival) => haveUnknownAges(manifest, rival.manifest));
    const doubts = [...listener.doubts, ...attached.doubts, ...isTied ? [{ source, reason: TIED }] : []];
    request.trace?.(source, `the SNI is ${listener.terminates ? 'decrypted' : 'passed through'} by TLSRoute ${this.inventory.nameOf(manifest.object)}`);
    const rules = listOf(manifest.object.spec.rules).map((rule) => ({ manifest, rule }));
    const { backends, servers, settings } = this.backends.outcomeOf(rules, false, doubts);
    const handling = listener.terminates ? { action: 'forward' as const, certificate: listener.certificate } : { action: 'passthrough' as const };
    return { ...backends ? { ...handling, backends, servers, settings } : CLOSED, doubts, source };
  }

  private routeHttp(listener: GatewayListener | undefined, request: Request): Outcome {
    const doubts = [...listener?.doubts ?? []];
    if (listener) {
      request.trace?.(listener.source, `the listener "${listener.name}" takes the host`);
      const { byHost, literals } = this.routesOf(listener);
      const tables = mostSpecific(byHost, request.read('host', literals)!).map(this.tableOf);
      // By the specification, a path that a host has no rule for falls to the routes for a wider one.
      for (const table of this.isHug ? tables.slice(0, 1) : tables) {
        doubts.push(...table.doubts);
        for (const group of candidatesFor(table, request.read('path', table.literals)!, this.isHug)) {
          const fits = ({ conditions }: RuleMatch): boolean =>
            conditions.every(({ part, literals: value }) => request.read(part, value) === value.exact![0]);
          const match = group.find((candidate) => fits(candidate) && (doubts.push(...candidate.doubts), candidate.doubts.length === 0));
          if (match) {
            const rival = group.find((other) => isTiedByAge(match, other) && fits(other));
            doubts.push(...rival && !this.isHug ? [{ source: rival.source, reason: TIED }] : []);
            return this.outcomeOf(match, this.isHug ? group : [match], request, doubts);
          }
        }
      }
    }
    return { action: 'not-found', status: 404, doubts, source: listener?.source };
  }

  /** @param pool the rules whose backends share the request */
  private outcomeOf(match: RuleMatch, pool: RuleMatch[], request: Request, doubts: Doubt[]): Outcome {
    const { attached, source, type, path } = match;
    request.trace?.(source, `HTTPRoute ${this.inventory.nameOf(attached.manifest.object)} has ${type} "${path || '/'}" for ${attached.hostname || 'every host'}`);
    doubts.push(...attached.doubts);
    const filtered = applyFilters(match, request, this.isHug, doubts);
    const rules = pool.map((one) => ({ manifest: one.attached.manifest, rule: one.rule }));
    const backends = filtered.action ? {} : this.backends.outcomeOf(rules, !this.isHug, doubts);
    return { action: 'forward', ...filtered, ...backends, doubts, source };
  }
}

/** Of the listeners on one port, the first decides whether it has plain HTTP, TLS or neither. */
function servingListeners(sharing: GatewayListener[]): GatewayListener[] {
  const protocols = [['HTTP'], ['HTTPS', 'TLS']].find((compatible) => compatible.includes(sharing[0].protocol));
  return sharing.filter(({ protocol, ungranted }) => protocols?.includes(protocol) && !ungranted);
}

/** The values for a host, for each wildcard over it, and for every host. */
function mostSpecific<V>(values: Map<string, V>, host: string): V[] {
  return [...patternsCovering(withoutPort(host).toLowerCase()), ''].flatMap((pattern) => (values.has(pattern) ? [values.get(pattern)!] : []));
}

export function isTiedByAge(a: RuleMatch, b: RuleMatch): boolean {
  return compareRanks(a, b) === 0 && haveUnknownAges(a.attached.manifest, b.attached.manifest);
}

/** Files do not say which of two routes is applied first. */
function haveUnknownAges({ object: first }: Manifest, { object: second }: Manifest): boolean {
  return first !== second && !(first.metadata.creationTimestamp && second.metadata.creationTimestamp);
}
