import { Inventory } from './inventory';
import { Doubt, Source } from './router';
import { GATEWAY_GROUP } from '../../gateway/api-versions';
import { hostsOverlap } from '../../routes/hosts';
import { KubeObject, listOf, Manifest } from '../manifests';

const ROUTE_KINDS: Record<string, string> = { HTTP: 'HTTPRoute', HTTPS: 'HTTPRoute', TLS: 'TLSRoute' };
const UNKNOWN_LABELS = 'it admits namespaces by label, and the Namespace is not in the files';

/** A route as one listener has it, for one host. */
export interface Attached {
  readonly manifest: Manifest;
  /** The route's own hostname, which ranks it. Empty for every host. */
  readonly hostname: string;
  readonly doubts: Doubt[];
}

export interface GatewayListener {
  readonly name: string;
  readonly protocol: string;
  readonly port: number;
  /** Empty for every host. */
  readonly hostname: string;
  readonly certificate?: string;
  /** The Secret that it may not read. It then serves nothing. */
  readonly ungranted?: string;
  /** The Gateway or ListenerSet, if it is in the files. */
  readonly owner?: Manifest;
  readonly allowedRoutes?: any;
  /** Whether a TLS listener decrypts. */
  readonly terminates?: boolean;
  /** Of every request that it takes. */
  readonly doubts: Doubt[];
  readonly routes: Attached[];
  readonly source: Source;
}

export interface GatewayListeners {
  readonly name: string;
  /** Missing where routes name a Gateway that is not in the files. Its listeners are then guessed from their names. */
  readonly manifest?: Manifest;
  readonly listeners: GatewayListener[];
}

/** The Gateways that the files have or refer to, with their routes attached. */
export class GatewayTopology {
  public readonly gateways = new Map<string, GatewayListeners>();
  /** The parents that take a route on no listener. */
  public readonly unattached: { readonly source: Source; readonly route: Manifest; readonly parent: string }[] = [];

  private readonly byParent = new Map<string, Map<string, GatewayListener>>();
  private readonly grants = new Set<string>();

  constructor(private readonly inventory: Inventory) {
    for (const { object } of inventory.all(GATEWAY_GROUP, 'ReferenceGrant')) {
      listOf(object.spec?.from).filter(({ group }) => group === GATEWAY_GROUP).forEach((from) => listOf(object.spec.to).filter(isCore)
        .forEach((to) => this.grants.add([from.kind, from.namespace, to.kind, inventory.namespaceOf(object), to.name ?? '*'].join())));
    }
    for (const manifest of inventory.all(GATEWAY_GROUP, 'Gateway')) {
      const name = inventory.nameOf(manifest.object);
      this.gateways.set(name, { name, manifest, listeners: [] });
      this.addListeners(this.gateways.get(name)!, manifest);
    }
    for (const set of inventory.all(GATEWAY_GROUP, 'ListenerSet').sort(compareAges)) {
      const gateway = this.gatewayNamed(this.nameOfRef(set.object.spec?.parentRef ?? {}, set.object));
      const admitted = this.admits(gateway.manifest, { from: 'None', ...gateway.manifest?.object.spec?.allowedListeners?.namespaces }, set);
      if (admitted !== false) {
        this.addListeners(gateway, set, admitted ? [] : [{ source: () => gateway.manifest!.source, reason: UNKNOWN_LABELS }]);
      }
    }
    for (const route of inventory.all(GATEWAY_GROUP, 'HTTPRoute', 'TLSRoute')) {
      listOf(route.object.spec?.parentRefs).forEach((ref, index) => this.attach(route, ref, () => route.sourceOf('spec', 'parentRefs', index)));
    }
  }

  /** Whether an object may refer to a Service or a Secret. */
  public mayRefer(from: KubeObject, kind: string, name: string, namespace: string): boolean {
    const own = this.inventory.namespaceOf(from);
    return own === namespace || [name, '*'].some((granted) => this.grants.has([from.kind, own, kind, namespace, granted].join()));
  }

  /** The `namespace/name` that a reference in an object means. */
  public nameOfRef({ namespace, name }: any, from: KubeObject): string {
    return `${namespace ?? this.inventory.namespaceOf(from)}/${name}`;
  }

  private gatewayNamed(name: string): GatewayListeners {
    return this.gateways.get(name) ?? this.gateways.set(name, { name, listeners: [] }).get(name)!;
  }

  private addListeners(gateway: GatewayListeners, owner: Manifest, doubts: Doubt[] = []): void {
    const { object } = owner;
    const listeners = listOf(object.spec?.listeners).map(({ name, protocol, port, hostname, tls, allowedRoutes }, index): GatewayListener => {
      const [secret] = listOf(tls?.certificateRefs);
      const certificate = secret && this.nameOfRef(secret, object);
      const isGranted = !secret || this.mayRefer(object, 'Secret', secret.name, certificate.split('/')[0]);
      return {
        name,
        protocol,
        port: Number(port),
        hostname: String(hostname ?? '').toLowerCase(),
        certificate,
        ungranted: isGranted ? undefined : certificate,
        owner,
        allowedRoutes,
        terminates: protocol === 'TLS' && (tls?.mode ?? 'Terminate') === 'Terminate',
        doubts: protocol === 'HTTPS' ? [...doubts, ...clientCertificateDoubts(gateway.manifest, Number(port))] : doubts,
        routes: [],
        source: () => owner.sourceOf('spec', 'listeners', index),
      };
    });
    gateway.listeners.push(...listeners);
    this.byParent.set(`${object.kind} ${this.inventory.nameOf(object)}`, new Map(listeners.map((listener) => [listener.name, listener])));
  }

  private attach(route: Manifest, ref: any, source: Source): void {
    const { object } = route;
    const [kind, name] = [ref.kind ?? 'Gateway', this.nameOfRef(ref, object)];
    if (kind !== 'Gateway' && kind !== 'ListenerSet') {
      return;
    }
    if (kind === 'Gateway' && !this.gatewayNamed(name).manifest) {
      this.guessListener(name, ref.sectionName ?? 'http', object.kind, source);
    }
    const byName = this.byParent.get(`${kind} ${name}`);
    const candidates = ref.sectionName ? [byName?.get(ref.sectionName) ?? []].flat() : [...byName?.values() ?? []];
    const hostnames = listOf(object.spec.hostnames).map((host) => String(host).toLowerCase());

    let isAttached = false;
    for (const listener of candidates.filter((one) => (ref.port ?? one.port) === one.port && takesKind(one, object.kind))) {
      const admitted = this.admits(listener.owner, { from: 'Same', ...listener.allowedRoutes?.namespaces }, route);
      const doubts = admitted === undefined ? [{ source: listener.source, reason: UNKNOWN_LABELS }] : [];
      const shared = hostnames.length === 0 ? [''] : hostnames.filter((host) => !listener.hostname || hostsOverlap(host, listener.hostname));
      listener.routes.push(...admitted === false ? [] : shared.map((hostname) => ({ manifest: route, hostname, doubts })));
      isAttached ||= admitted !== false && shared.length > 0;
    }
    this.unattached.push(...isAttached ? [] : [{ source, route, parent: `${kind} ${name}` }]);
  }

  private guessListener(gateway: string, name: string, routeKind: string, source: Source): void {
    const byName = this.byParent.get(`Gateway ${gateway}`) ?? this.byParent.set(`Gateway ${gateway}`, new Map()).get(`Gateway ${gateway}`)!;
    if (!byName.has(name)) {
      const protocol = routeKind === 'TLSRoute' ? 'TLS' : /^(?:https|websecure)/.test(name) ? 'HTTPS' : 'HTTP';
      const hostname = /^\w+(?:\.|-wildcard\.)/.test(name) ? name.replace(/^\w+\./, '').replace(/^\w+-wildcard/, '*') : '';
      byName.set(name, { name, protocol, hostname, port: protocol === 'HTTP' ? 80 : 443, doubts: [], routes: [], source });
      this.gatewayNamed(gateway).listeners.push(byName.get(name)!);
    }
  }

  /** `undefined` where the files do not say. */
  private admits(owner: Manifest | undefined, { from, selector }: any, guest: Manifest): boolean | undefined {
    const namespace = this.inventory.namespaceOf(guest.object);
    if (!owner || from !== 'Selector') {
      return !owner || from === 'All' || (from === 'Same' && this.inventory.namespaceOf(owner.object) === namespace);
    }
    const declared = this.inventory.find('Namespace', '', namespace);
    const labels = { ...declared?.object.metadata.labels, 'kubernetes.io/metadata.name': namespace };
    const terms = [
      ...Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
      ...listOf(selector?.matchExpressions),
    ];
    const holds = ({ key, operator, values }: any): boolean =>
      (/Exist/.test(operator) ? key in labels : listOf(values).includes(labels[key])) !== /Not/.test(operator);
    const known = terms.filter(({ key }) => declared ?? key in labels);
    return known.every(holds) && (known.length === terms.length || undefined);
  }
}

/** Oldest first, then by name. What has not been applied yet is the youngest. */
export function compareAges(a: Manifest, b: Manifest): number {
  const [first, second] = [a, b].map(({ object: { metadata } }) => `${metadata.creationTimestamp ?? '~'} ${metadata.namespace}/${metadata.name}`);
  return Number(first > second) - Number(first < second);
}

/** Whether a reference is to one of Kubernetes' own kinds, such as a Service. */
export function isCore({ group }: { readonly group?: string }): boolean {
  return !group || group === 'core';
}

function takesKind({ protocol, allowedRoutes }: GatewayListener, kind: string): boolean {
  const listed = listOf(allowedRoutes?.kinds);
  const isListed = listed.some((one) => one.kind === kind && (one.group ?? GATEWAY_GROUP) === GATEWAY_GROUP);
  return ROUTE_KINDS[protocol] === kind && (listed.length === 0 || isListed);
}

function clientCertificateDoubts(gateway: Manifest | undefined, port: number): Doubt[] {
  const frontend = gateway?.object.spec?.tls?.frontend;
  const { validation } = listOf(frontend?.perPort).find((one) => one.port === port)?.tls ?? frontend?.default ?? {};
  return validation ? [{ source: () => gateway!.sourceOf('spec', 'tls'), reason: 'client certificates are not modelled' }] : [];
}
