import { Attached, GatewayListener, GatewayListeners, GatewayTopology } from './gateway-listeners';
import { applyFilters, candidatesFor, compareRanks, matchTable, RuleMatch } from './gateway-rules';
import { Inventory } from './inventory';
import { CLOSED, Door, Doubt, hostLiterals, Literals, memoized, Outcome, Request, Router, serviceName, withoutPort } from './router';
import { groupBy } from '../../core/collections';
import { GATEWAY_GROUP } from '../../gateway/api-versions';
import { HUG_CONTROLLER_NAME } from '../../gateway/profile';
import { patternsCovering } from '../../migration/shared-hosts';
import { listOf, Manifest } from '../manifests';

/** A Gateway by the specification, or as HAProxy Unified Gateway 1.0 runs it. */
export class GatewayRouter implements Router {
  public readonly dialect = 'gateway';
  public readonly name: string;
  public readonly doors: Door[];
  public readonly isHug: boolean;

  private readonly byPort: Map<number, { readonly listeners: Map<string, GatewayListener>; readonly literals: Literals }>;
  private readonly encrypted: Set<string>;
  private readonly tableOf = memoized((routes: Attached[]) => matchTable(routes, this.isHug));
  private readonly routesOf = memoized((listener: GatewayListener) => {
    const byHost = new Map(groupBy(listener.routes, ({ hostname }) => hostname).map((routes) => [routes[0].hostname, routes]));
    return { byHost, literals: hostLiterals(byHost.keys()) };
  });

  /** @param isHug holds for a class that is not in the files */
  constructor(public readonly gateway: GatewayListeners, private readonly topology: GatewayTopology, private readonly inventory: Inventory, isHug: boolean) {
    const controller = inventory.find('GatewayClass', '', gateway.manifest?.object.spec?.gatewayClassName)?.object.spec?.controllerName;
    this.name = gateway.name;
    this.isHug = controller ? controller === HUG_CONTROLLER_NAME : isHug;
    this.byPort = new Map(groupBy(gateway.listeners.filter(({ protocol, ungranted }) => /^(?:HTTPS?|TLS)$/.test(protocol) && !ungranted), ({ port }) => String(port))
      .map((sharing) => [sharing[0].port, {
        listeners: new Map(sharing.map((listener): [string, GatewayListener] => [listener.hostname, listener]).reverse()),
        literals: hostLiterals(sharing.map(({ hostname }) => hostname)),
      }]));
    this.doors = [...this.byPort.keys()].map((port) => ({ port }));
    this.encrypted = new Set(inventory.all(GATEWAY_GROUP, 'BackendTLSPolicy')
      .flatMap(({ object }) => listOf(object.spec?.targetRefs).map(({ name }) => `${inventory.namespaceOf(object)}/${name}`)));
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
    if (listener?.protocol === 'TLS') {
      return this.passThrough(listener, request);
    }
    const byHost = listener && listenerFor('host');
    return listener ? { ...this.routeHttp(byHost?.protocol === 'HTTPS' ? byHost : undefined, request), certificate: listener.certificate, session: '' } : CLOSED;
  }

  private passThrough(listener: GatewayListener, request: Request): Outcome {
    const { byHost, literals } = this.routesOf(listener);
    const attached = mostSpecific(byHost, request.read('sni', literals)!)[0]?.[0];
    if (!attached) {
      return CLOSED;
    }
    const { manifest, doubts } = attached;
    request.trace?.(() => manifest.source, `the SNI is passed through by TLSRoute ${this.inventory.nameOf(manifest.object)}`);
    return { action: 'passthrough', ...this.backendsOf(listOf(manifest.object.spec.rules).map((rule) => [manifest, rule]), false), doubts, source: () => manifest.source };
  }

  private routeHttp(listener: GatewayListener | undefined, request: Request): Outcome {
    const doubts: Doubt[] = [];
    if (listener) {
      request.trace?.(listener.source, `the listener "${listener.name}" takes the host`);
      const { byHost, literals } = this.routesOf(listener);
      const tables = mostSpecific(byHost, request.read('host', literals)!).map(this.tableOf);
      // By the specification, a path that a host has no rule for falls to the routes for a wider one.
      for (const table of this.isHug ? tables.slice(0, 1) : tables) {
        doubts.push(...table.doubts);
        for (const group of candidatesFor(table, request.read('path', table.literals)!, this.isHug)) {
          const fits = ({ conditions }: RuleMatch): boolean => conditions.every(({ part, literals: value }) => request.read(part, value) === value.exact![0]);
          const match = group.find((candidate) => fits(candidate) && (doubts.push(...candidate.doubts), candidate.doubts.length === 0));
          if (match) {
            const rival = group.find((other) => isTiedByAge(match, other) && fits(other));
            doubts.push(...rival && !this.isHug ? [{ source: rival.source, reason: 'two routes match equally well, and the older one wins' }] : []);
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
    const backends = filtered.action ? {} : this.backendsOf(pool.map((one) => [one.attached.manifest, one.rule]), !this.isHug);
    return { action: 'forward', ...filtered, ...backends, doubts, source };
  }

  private backendsOf(rules: [Manifest, any][], readsPolicies: boolean): Partial<Outcome> {
    const refs = rules.flatMap(([{ object }, rule]) => listOf(rule.backendRefs).map(({ name, namespace = this.inventory.namespaceOf(object), port, weight = 1 }) => {
      const backend = serviceName(namespace, name, port);
      const isGranted = this.topology.mayRefer(object, 'Service', name, namespace);
      const suffix = !isGranted ? ' with no grant, so a 500' : readsPolicies && this.encrypted.has(`${namespace}/${name}`) ? ' over TLS' : '';
      return { name: backend, server: backend + suffix, weight: Number(weight), isGranted };
    })).filter(({ weight }) => weight > 0);
    return refs.some(({ isGranted }) => isGranted)
      ? { backends: refs.map(({ name, weight }) => ({ name, weight })), servers: refs.map(({ server, weight }) => ({ name: server, weight })) }
      : { action: 'not-found', status: 500, forwardedPath: undefined, headers: undefined };
  }
}

/** The values for a host, for each wildcard over it, and for every host. */
function mostSpecific<V>(values: Map<string, V>, host: string): V[] {
  return [...patternsCovering(withoutPort(host).toLowerCase()), ''].flatMap((pattern) => (values.has(pattern) ? [values.get(pattern)!] : []));
}

/** Files do not say which of two routes is applied first. */
export function isTiedByAge(a: RuleMatch, b: RuleMatch): boolean {
  const [first, second] = [a, b].map(({ attached }) => attached.manifest.object);
  return first !== second && compareRanks(a, b) === 0 && !(first.metadata.creationTimestamp && second.metadata.creationTimestamp);
}
