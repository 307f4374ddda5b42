import { ControllerConfig, findController, RuleOrder } from './ingress-controller';
import { Claim, claimsBy, IngressPath, isPassedThrough, pathTable, sectionOf, sharedBackendDoubts } from './ingress-paths';
import { backendSettings, encryptionOf, IngressRules, isOn, obeyedSettings, Settings, withAuthNamespace } from './ingress-settings';
import { Inventory } from './inventory';
import { CLOSED, Doubt, hostLiterals, Literals, memoized, Outcome, Request, Router, serviceName, withoutPort } from './router';
import { groupBy } from '../../core/collections';
import { listOf, Manifest } from '../manifests';

export type { IngressPath };

const CONTROLLER = 'haproxy.org/ingress-controller';
const OTHER_CLASSES = /nginx|traefik|^alb$|^gce|istio|contour|kong|cilium|azure|openshift/;

/** A router for each class of the HAProxy ingress controller. Other controllers' Ingresses are named in `notes`. */
export function ingressRouters(inventory: Inventory, notes: string[]): IngressRouter[] {
  const defaultClass = inventory.all('networking.k8s.io', 'IngressClass')
    .find(({ object }) => String(object.metadata.annotations?.['ingressclass.kubernetes.io/is-default-class']) === 'true')?.object.metadata.name;
  const classOf = ({ object }: Manifest): string =>
    object.spec?.ingressClassName ?? defaultClass ?? object.metadata.annotations?.['kubernetes.io/ingress.class'] ?? 'haproxy';
  const ingresses = [...inventory.all('networking.k8s.io', 'Ingress'), ...inventory.all('extensions', 'Ingress')];

  return groupBy(ingresses, classOf).flatMap((members) => {
    const className = classOf(members[0]);
    const controller = inventory.find('IngressClass', '', className)?.object.spec?.controller;
    if (controller ? String(controller).startsWith(CONTROLLER) : !OTHER_CLASSES.test(className)) {
      return new IngressRouter(className, members, inventory);
    }
    notes.push(...members.map(({ object, source }) => `${source}: skipped the Ingress ${inventory.nameOf(object)}, whose class "${className}" is another controller's.`));
    return [];
  });
}

/** Where requests go. The controller's own default backend is no Ingress's. */
type Destination = Pick<IngressPath, 'backend' | 'settings' | 'serviceDoubts' | 'source'> & Partial<Pick<IngressPath, 'manifest' | 'section'>>;

/** The HAProxy Kubernetes Ingress Controller 3.2. */
export class IngressRouter implements Router {
  public readonly dialect = 'ingress';
  public readonly doors = [{ port: 80 }, { port: 443 }];
  public readonly paths: IngressPath[] = [];
  public readonly defaultBackends: IngressPath[] = [];
  /** Secrets by the hosts that Ingresses list for them. */
  public readonly certificates = new Map<string, string>();
  /** The data of the controller's ConfigMap, if the files have it. */
  public readonly config: Settings;

  /** The paths that the controller does not skip. */
  private readonly served: IngressPath[] = [];
  private readonly fallbacks: Destination[];
  private readonly byHost: Map<string, IngressPath[]>;
  private readonly bySection: Map<string | undefined, IngressPath[]>;
  private readonly passthrough: Map<string, Claim>;
  private readonly hasPassthrough: boolean;
  /** Why HAProxy may refuse the whole config. */
  private readonly rejections: Doubt[];
  private readonly hosts: Literals;
  private readonly names: Literals;
  private readonly controller: ControllerConfig;
  private readonly configRules: IngressRules;
  /** Those of the ConfigMap's rules that hold for every request. */
  private readonly globalRules: IngressRules;
  private readonly order: RuleOrder;
  private readonly tableOf = memoized((host: string) => pathTable(this.byHost.get(host) ?? []));
  private readonly backendDoubtsOf = memoized((section?: string) => sharedBackendDoubts(this.bySection.get(section) ?? []));

  constructor(public readonly name: string, public readonly ingresses: Manifest[], private readonly inventory: Inventory) {
    this.controller = findController(name, inventory);
    this.config = this.controller.data;
    ingresses.forEach((manifest) => this.add(manifest));

    const owns = [...new Set(this.paths.map(({ rules }) => rules))];
    this.configRules = new IngressRules(this.controller.settings, false, this.controller.source);
    // Once one Ingress inherits a rule from the ConfigMap, that rule holds only for the Ingresses that do.
    this.globalRules = this.configRules.without(new Set(owns.flatMap(({ keys }) => keys)));
    this.order = new RuleOrder([this.configRules, ...owns]);

    const defaults = this.defaultBackends.filter(({ section }) => section);
    this.fallbacks = defaults.length > 0 ? defaults : this.defaultService();
    this.byHost = new Map(groupBy(this.served, ({ host }) => host).map((paths) => [paths[0].host, paths]));
    // A path with no host may be skipped, but only after it has set up its backend.
    const users = [...this.paths.filter(({ section }) => section), ...defaults];
    this.bySection = new Map(groupBy(users, ({ section }) => section!).map((paths) => [paths[0].section, paths]));
    this.passthrough = claimsBy(({ host }) => host, this.served.filter(isPassedThrough));
    this.hasPassthrough = this.paths.some(isPassedThrough);
    this.rejections = defaults.filter(({ section }) => this.bySection.get(section)!.some(isPassedThrough))
      .map(({ source }) => ({ source, reason: 'this default backend is also used for passthrough, so HAProxy may refuse the whole config' }));
    this.hosts = hostLiterals(this.byHost.keys());
    this.names = hostLiterals([...this.certificates.keys(), ...this.passthrough.keys()]);
  }

  /** Whether it answers HTTPS for a host that has no certificate. Any host's will do for that. */
  public get hasDefaultCertificate(): boolean {
    const { 'ssl-certificate': ownCertificate, 'client-strict-sni': strict } = this.controller.settings;
    return (this.certificates.size > 0 || Boolean(ownCertificate)) && !isOn(strict);
  }

  public route(request: Request): Outcome {
    const outcome = this.routeConnection(request);
    return this.rejections.length > 0 ? { ...outcome, doubts: [...this.rejections, ...outcome.doubts ?? []] } : outcome;
  }

  private routeConnection(request: Request): Outcome {
    if (request.port !== (request.tls ? 443 : 80)) {
      return CLOSED;
    }
    if (!request.tls) {
      return this.routeHttp(request);
    }
    const sni = request.read('sni', this.names)!.toLowerCase();
    // Here the controller looks for a wildcard even after it has found the name.
    const through = this.passthrough.get(wildcardOf(sni)) ?? this.passthrough.get(sni);
    if (through) {
      const { rules, section, settings, source } = through.winner;
      const doubts = [...through.doubts, ...rules.doubts, ...this.backendDoubtsOf(section)];
      doubts.push(...encryptionOf(settings) ? [{ source, reason: "the backend gets the client's TLS inside the controller's own" }] : []);
      request.trace?.(source, `the SNI is passed through by ${this.title(through.winner)}`);
      return rules.denies(request) ? { action: 'deny', source, doubts: through.doubts } : { ...this.forwardTo(through.winner), action: 'passthrough', doubts };
    }
    const certificate = byHostOrWildcard(this.certificates, sni) ?? (this.hasDefaultCertificate ? 'default' : undefined);
    return certificate ? { ...this.routeHttp(request), certificate, connection: '' } : CLOSED;
  }

  private routeHttp(request: Request): Outcome {
    const claim = this.claimFor(request);
    const match = claim?.winner;
    const chosen: Destination | undefined = match ?? this.fallbacks[0];
    const doubts = [...this.configRules.doubts, ...claim?.doubts ?? [], ...match?.rules.doubts ?? [], ...chosen?.serviceDoubts ?? []];
    if (!match && this.fallbacks.some(({ backend }) => backend !== chosen.backend)) {
      doubts.push({ source: chosen.source, reason: 'several Ingresses have a default backend, and the controller takes any one' });
    }
    if (chosen) {
      request.trace?.(chosen.source, `${this.title(chosen)} has ${match ? `${match.pathType} "${match.path}" for ${match.host || 'any other host'}` : 'the default backend'}`);
    }
    const login = match?.rules.login ?? this.globalRules.login;
    const common = { doubts, ...login, source: chosen?.source };
    if (this.denies(request, match, doubts)) {
      return { ...common, auth: undefined, action: 'deny', status: 403 };
    }
    const redirect = match?.rules.redirect(request);
    if (match && (redirect ? !request.tls && this.order.isOpen(match.rules, 'redirect') : this.order.isOpen(match.rules, 'path-rewrite'))) {
      doubts.push({ source: match.source, reason: 'it shares one of its redirects or rewrites with another Ingress, so they run in either order' });
    }
    if (redirect || !chosen) {
      // The controller's own 404 is a backend too, and it cannot speak the TLS that the ConfigMap may ask of all.
      const isBroken = this.controller.defaultService ?? encryptionOf(this.controller.settings);
      return { ...redirect ?? { action: 'not-found', status: isBroken ? 503 : 404 }, ...common };
    }
    doubts.push(...this.backendDoubtsOf(chosen.section));
    if (match && isPassedThrough(match)) {
      // Its backend is in TCP mode, and HAProxy hangs up rather than hand that an HTTP request.
      return { ...CLOSED, ...common };
    }
    const changes = this.globalRules.changes(request, doubts);
    const forwarded = this.forwardTo(chosen);
    const settings = { ...forwarded.settings, ...login?.settings };
    return { ...forwarded, ...match?.rules.changes(request, doubts, changes) ?? changes, ...common, settings };
  }

  private claimFor(request: Request): Claim | undefined {
    const name = withoutPort(request.read('host', this.hosts)!).toLowerCase();
    // Once a host is known, its requests never fall through to a wildcard or to the rules with no host.
    const { exact, prefixes, literals } = this.tableOf([name, wildcardOf(name)].find((candidate) => this.byHost.has(candidate)) ?? '');
    const path = request.read('path', literals)!;
    let claim = exact.get(path);
    for (let length = path.length; !claim && length > 0; length--) {
      claim = prefixes.get(path.slice(0, length));
    }
    return claim;
  }

  private denies(request: Request, match: IngressPath | undefined, doubts: Doubt[]): boolean {
    if (this.globalRules.denies(request)) {
      return true;
    }
    const isDenied = match?.rules.denies(request) ?? false;
    // The lists of the Ingresses that the controller reads after a passthrough one go to the frontend that reads the SNI, and not to HTTPS.
    if (request.tls && this.hasPassthrough && (isDenied || this.configRules.denies(request))) {
      const source = isDenied ? match!.source : this.controller.source;
      doubts.push({ source, reason: 'beside TLS passthrough, whether an address list holds over HTTPS depends on the order in which the controller reads Ingresses' });
    }
    return isDenied;
  }

  private forwardTo({ backend, settings, source }: Destination): Outcome {
    const encryption = encryptionOf(settings);
    const suffix = encryption ? ` over ${encryption}` : '';
    return {
      action: 'forward',
      backends: [{ name: backend!, weight: 1 }],
      servers: [{ name: backend + suffix, weight: 1 }],
      settings: backendSettings(settings),
      source,
    };
  }

  private title({ manifest }: Destination): string {
    return manifest ? `Ingress ${this.inventory.nameOf(manifest.object)}` : 'the controller';
  }

  /** The controller takes the Service's first port, and finds it only by its name. */
  private defaultService(): Destination[] {
    const { settings, defaultService, source } = this.controller;
    const [namespace, name] = defaultService?.split('/') ?? [];
    const service = name ? this.inventory.find('Service', namespace, name) : undefined;
    const [first] = service ? listOf(service.object.spec?.ports) : [{ name, port: 'first' }];
    return first?.name ? [{ backend: serviceName(namespace, name, first.port), settings, serviceDoubts: [], source }] : [];
  }

  private add(manifest: Manifest): void {
    const { inventory } = this;
    const { metadata, spec } = manifest.object;
    const namespace = inventory.namespaceOf(manifest.object);
    const tls = listOf(spec?.tls).filter(({ hosts }) => listOf(hosts).length > 0);
    const own = { ...this.controller.settings, 'frontend-config-snippet': undefined, ...obeyedSettings(metadata.annotations) };
    const rules = new IngressRules(withAuthNamespace(own, namespace), tls.length > 0, () => manifest.source);
    for (const { hosts, secretName } of tls.filter((entry) => entry.secretName)) {
      listOf(hosts).forEach((host) => this.certificates.set(String(host).toLowerCase(), `${namespace}/${secretName}`));
    }

    const pathTo = (backend: any, host: unknown, { path, pathType }: any, ...field: (string | number)[]): IngressPath => {
      const name = backend?.service?.name ?? backend?.serviceName;
      const port = backend?.service?.port?.number ?? backend?.service?.port?.name ?? backend?.servicePort;
      const service = name && inventory.find('Service', namespace, name);
      // The controller reads passthrough from the Ingress alone.
      const { 'ssl-passthrough': _, ...ofService } = obeyedSettings(service?.object.metadata.annotations);
      const { 'backend-config-snippet': snippet, 'route-acl': acl, 'cr-backend': custom } = ofService;
      const settings: Settings = { ...own, ...ofService };
      return {
        manifest,
        host: String(host ?? '').toLowerCase(),
        path: String(path ?? ''),
        pathType: pathType ?? 'ImplementationSpecific',
        backend: name && inventory.backendName(namespace, name, port),
        section: name && sectionOf(namespace, name, port, inventory, settings['standalone-backend'] === 'true' ? metadata.name : undefined),
        settings,
        rules,
        serviceDoubts: snippet ?? acl ?? custom
          ? new IngressRules({ 'backend-config-snippet': snippet, 'route-acl': acl, 'cr-backend': custom }, false, () => service.source).doubts : [],
        source: () => manifest.sourceOf('spec', ...field),
      };
    };
    // A later path replaces one that differs from it only in the number of its port.
    const kept = new Map<string, IngressPath>();
    listOf(spec?.rules).forEach((rule, ruleIndex) => listOf(rule.http?.paths).forEach((entry, index) => {
      const path = pathTo(entry.backend, rule.host, entry, 'rules', ruleIndex, 'http', 'paths', index);
      this.paths.push(path);
      kept.set([path.host, path.pathType, path.path, path.backend?.split(':')[0], entry.backend?.service?.port?.name].join(' '), path);
    }));
    this.served.push(...[...kept.values()].filter(isServed));
    const field = spec?.defaultBackend ? 'defaultBackend' : 'backend';
    const fallback = pathTo(spec?.[field], '', {}, field);
    this.defaultBackends.push(...fallback.backend ? [{ ...fallback, settings: { ...fallback.settings, 'ssl-passthrough': undefined } }] : []);
  }
}

/** With no host, the controller needs a path, and cannot pass TLS through. */
function isServed(path: IngressPath): boolean {
  return Boolean(path.section && (path.host || (path.path && !isPassedThrough(path))));
}

export function wildcardOf(host: string): string {
  return host.replace(/^[^.]*/, '*');
}

export function byHostOrWildcard<V>(values: Map<string, V>, host: string): V | undefined {
  return values.get(host) ?? values.get(wildcardOf(host));
}
