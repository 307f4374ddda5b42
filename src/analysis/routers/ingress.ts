import { IngressRules, isOn, Settings, settingsIn } from './ingress-settings';
import { Inventory } from './inventory';
import { CLOSED, Doubt, hostLiterals, Literals, memoized, Outcome, Request, Router, Source, withoutPort } from './router';
import { groupBy } from '../../core/collections';
import { listOf, Manifest } from '../manifests';

const CONTROLLER = 'haproxy.org/ingress-controller';
const OTHER_CLASSES = /nginx|traefik|^alb$|^gce|istio|contour|kong|cilium|azure|openshift/;

/** One path of one Ingress, or a default backend. */
export interface IngressPath {
  readonly manifest: Manifest;
  /** Empty for every host. */
  readonly host: string;
  readonly path: string;
  readonly pathType: string;
  /** Missing for a backend that is no Service. */
  readonly backend?: string;
  readonly settings: Settings;
  readonly rules: IngressRules;
  readonly serviceDoubts: Doubt[];
  readonly source: Source;
}

interface PathTable {
  readonly exact: Map<string, IngressPath>;
  readonly prefixes: Map<string, IngressPath>;
  readonly literals: Literals;
}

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

  private readonly byHost: Map<string, IngressPath[]>;
  private readonly passthrough: Map<string, IngressPath>;
  private readonly hosts: Literals;
  private readonly names: Literals;
  private readonly globalRules: IngressRules;
  private readonly hasDefaultCertificate: boolean;
  private readonly tableOf = memoized((host: string) => pathTable(this.byHost.get(host) ?? []));

  constructor(public readonly name: string, public readonly ingresses: Manifest[], private readonly inventory: Inventory) {
    const { configMap, args } = findController(name, inventory);
    this.config = Object.fromEntries(Object.entries(configMap?.object.data ?? {}).map(([key, value]) => [key, String(value)]));
    this.globalRules = new IngressRules(this.config, false, () => configMap?.source ?? '');
    this.hasDefaultCertificate = Boolean(this.config['ssl-certificate']) || args.some((arg) => arg.startsWith('--default-ssl-certificate'));
    ingresses.forEach((manifest) => this.add(manifest));

    this.byHost = new Map(groupBy(this.paths, ({ host }) => host).map((paths) => [paths[0].host, paths]));
    this.passthrough = new Map(this.paths.filter(({ settings }) => isOn(settings['ssl-passthrough'])).map((path) => [path.host, path]));
    this.hosts = hostLiterals(this.byHost.keys());
    this.names = hostLiterals([...this.certificates.keys(), ...this.passthrough.keys()]);
  }

  public route(request: Request): Outcome {
    if (request.port !== (request.tls ? 443 : 80)) {
      return CLOSED;
    }
    if (!request.tls) {
      return this.routeHttp(request);
    }
    const sni = request.read('sni', this.names)!.toLowerCase();
    const through = byHostOrWildcard(this.passthrough, sni);
    if (through) {
      request.trace?.(through.source, `the SNI is passed through by ${this.title(through)}`);
      const { rules, source } = through;
      return rules.denies(request) ? { action: 'deny', source } : { ...this.forwardTo(through), action: 'passthrough', doubts: rules.doubts };
    }
    const certificate = byHostOrWildcard(this.certificates, sni) ?? (this.certificates.size > 0 || this.hasDefaultCertificate ? 'default' : undefined);
    return certificate ? { ...this.routeHttp(request), certificate, session: '' } : CLOSED;
  }

  private routeHttp(request: Request): Outcome {
    const name = withoutPort(request.read('host', this.hosts)!).toLowerCase();
    // Once a host is known, its requests never fall through to a wildcard or to the rules with no host.
    const host = [name, wildcardOf(name)].find((candidate) => this.byHost.has(candidate)) ?? '';
    const { exact, prefixes, literals } = this.tableOf(host);
    const path = request.read('path', literals)!;
    let match = exact.get(path);
    for (let length = path.length; !match && length > 0; length--) {
      match = prefixes.get(path.slice(0, length));
    }

    const chosen = match ?? this.defaultBackends[0];
    const doubts = [...this.globalRules.doubts, ...match?.rules.doubts ?? [], ...chosen?.serviceDoubts ?? []];
    if (!match && this.defaultBackends.some(({ backend }) => backend !== chosen.backend)) {
      doubts.push({ source: chosen.source, reason: 'several Ingresses have a default backend, and the controller takes any one' });
    }
    if (chosen) {
      request.trace?.(chosen.source, `${this.title(chosen)} has ${match ? `${match.pathType} "${match.path}" for ${host || 'any other host'}` : 'the default backend'}`);
    }
    const rules = match?.rules ?? this.globalRules;
    const common = { doubts, auth: rules.auth, source: chosen?.source };
    if (this.globalRules.denies(request) || rules.denies(request)) {
      return { ...common, auth: undefined, action: 'deny', status: 403 };
    }
    const redirect = match?.rules.redirect(request);
    if (redirect || !chosen) {
      return { ...redirect ?? { action: 'not-found', status: 404 }, ...common };
    }
    return { ...this.forwardTo(chosen), ...rules.changes(request, doubts), ...common };
  }

  private forwardTo({ backend, settings, source }: IngressPath): Outcome {
    const encrypts = isOn(settings['server-ssl']) || Boolean(settings['server-ca']);
    const suffix = encrypts ? ` over ${settings['server-ca'] ? '' : 'unverified '}TLS` : '';
    return { action: 'forward', backends: [{ name: backend!, weight: 1 }], servers: [{ name: backend + suffix, weight: 1 }], source };
  }

  private title({ manifest }: IngressPath): string {
    return `Ingress ${this.inventory.nameOf(manifest.object)}`;
  }

  private add(manifest: Manifest): void {
    const { inventory } = this;
    const { metadata, spec } = manifest.object;
    const namespace = inventory.namespaceOf(manifest.object);
    const tls = listOf(spec?.tls).filter(({ hosts }) => listOf(hosts).length > 0);
    const own = { ...this.config, 'frontend-config-snippet': undefined, ...settingsIn(metadata.annotations) };
    const rules = new IngressRules(own, tls.length > 0, () => manifest.source);
    for (const { hosts, secretName } of tls.filter((entry) => entry.secretName)) {
      listOf(hosts).forEach((host) => this.certificates.set(String(host).toLowerCase(), `${namespace}/${secretName}`));
    }

    const pathTo = (backend: any, host: unknown, { path, pathType }: any, ...field: (string | number)[]): IngressPath => {
      const name = backend?.service?.name ?? backend?.serviceName;
      const port = backend?.service?.port?.number ?? backend?.service?.port?.name ?? backend?.servicePort;
      const service = name && inventory.find('Service', namespace, name);
      const ofService = settingsIn(service?.object.metadata.annotations);
      const { 'backend-config-snippet': snippet, 'route-acl': acl, 'cr-backend': custom } = ofService;
      return {
        manifest,
        host: String(host ?? '').toLowerCase(),
        path: String(path ?? ''),
        pathType: pathType ?? 'ImplementationSpecific',
        backend: name && inventory.backendName(namespace, name, port),
        settings: { ...own, ...ofService },
        rules,
        serviceDoubts: snippet ?? acl ?? custom
          ? new IngressRules({ 'backend-config-snippet': snippet, 'route-acl': acl, 'cr-backend': custom }, false, () => service.source).doubts : [],
        source: () => manifest.sourceOf('spec', ...field),
      };
    };
    listOf(spec?.rules).forEach((rule, ruleIndex) => listOf(rule.http?.paths).forEach((entry, index) =>
      this.paths.push(pathTo(entry.backend, rule.host, entry, 'rules', ruleIndex, 'http', 'paths', index))));
    const field = spec?.defaultBackend ? 'defaultBackend' : 'backend';
    this.defaultBackends.push(...[pathTo(spec?.[field], '', {}, field)].filter(({ backend }) => backend));
  }
}

export function wildcardOf(host: string): string {
  return host.replace(/^[^.]*/, '*');
}

export function byHostOrWildcard<V>(values: Map<string, V>, host: string): V | undefined {
  return values.get(host) ?? values.get(wildcardOf(host));
}

function pathTable(paths: IngressPath[]): PathTable {
  const [exact, prefixes] = [new Map<string, IngressPath>(), new Map<string, IngressPath>()];
  const put = (table: Map<string, IngressPath>, key: string, entry: IngressPath): unknown => table.has(key) || table.set(key, entry);
  // Of two for one path, the backend whose name sorts first wins. An Exact path is tried before all others.
  const sorted = paths.filter(({ backend }) => backend).sort((a, b) => (a.backend! < b.backend! ? -1 : 1));
  sorted.filter(({ pathType }) => pathType === 'Exact').forEach((entry) => put(exact, entry.path, entry));
  for (const entry of sorted.filter(({ pathType }) => pathType !== 'Exact')) {
    const path = entry.path.replace(/\/$/, '');
    put(prefixes, !path || entry.pathType === 'Prefix' ? `${path}/` : path, entry);
    if (path) {
      put(exact, path, entry);
    }
  }
  return { exact, prefixes, literals: { exact: [...exact.keys()], prefixes: [...prefixes.keys()] } };
}

/** The flags and the ConfigMap of a class's controller, as far as the files have them. */
function findController(className: string, inventory: Inventory): { args: string[]; configMap?: Manifest } {
  const controllers = inventory.all('apps', 'Deployment', 'DaemonSet').flatMap(({ object }) => listOf(object.spec?.template?.spec?.containers))
    .map(({ args }) => listOf(args).map(String)).filter((args) => args.some((arg) => arg.startsWith('--configmap=')));
  const args = controllers.find((flags) => flags.includes(`--ingress.class=${className}`))
    ?? controllers.find((flags) => !flags.some((flag) => flag.startsWith('--ingress.class='))) ?? [];
  const [namespace, name] = args.find((arg) => arg.startsWith('--configmap='))?.split(/[=/]/).slice(1) ?? [];
  const byName = (): Manifest | undefined => inventory.all('', 'ConfigMap').find(({ object }) => /kubernetes-ingress$|^haproxy-ingress$/.test(object.metadata.name));
  return { args, configMap: name ? inventory.find('ConfigMap', namespace, name) : byName() };
}
