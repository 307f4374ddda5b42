import { LosingPaths, matchKey, mayRestrict } from './conflicts';
import { CarriedSettings } from './settings';
import { asKubeIngress, CLASS_ANNOTATION, defined, SourceIngress, SourcePath, SourceTls, withoutKeys } from './source-ingress';
import { wildcardOf } from '../../../analysis/routers/ingress';
import { Settings, settingsIn } from '../../../analysis/routers/ingress-settings';
import { groupBy, nonEmpty, repeated, sortedUnique } from '../../../core/collections';
import { fitName, shortHash } from '../../../core/names';
import { STAGE_LABEL } from '../../../migration/markers';
import { ROUTE_LABEL } from '../../../routes/labels';
import { ANY_HOST } from '../../../routes/model';
import { isPlainPath } from '../../../routes/paths';
import { RAW_PATH } from '../../../routes/read-rule';
import { RouteTls } from '../../../routes/route-props';
import { PathType } from '../../../routes/rule-props';
import { CERTIFICATE_ANNOTATION, HAPROXY_ANNOTATION } from '../../../routes/target';

/** The most that a label holds, and `migrate verify` knows a route by one. */
const MOST_IN_NAME = 63;

/** The props of an `AppRoute` as a spec has them, without `via`. */
export interface RouteProps {
  readonly name: string;
  readonly hosts: string[];
  readonly annotations?: Record<string, string>;
  readonly tls?: RouteTls;
  readonly rules: Record<string, unknown>[];
  readonly [prop: string]: unknown;
}

/** What one Ingress becomes. */
export interface Conversion {
  readonly ingress: SourceIngress;
  /** The one with the Ingress's own name is last, so that applying them in order leaves no host without an object. */
  readonly routes: RouteProps[];
  /** The props of a `KubeIngress` for all that is in no route. */
  readonly kept?: Record<string, unknown>;
  /** Why that is in no route, as sentences. */
  readonly reasons: string[];
  /** Paths that are left out, since another takes all their requests. */
  readonly lost: SourcePath[];
}

export interface ConversionContext {
  readonly config: Settings;
  readonly losers: LosingPaths;
  /** `namespace/name` of every Ingress so far. */
  readonly taken: Set<string>;
}

export function keptWhole(ingress: SourceIngress, reasons: string[]): Conversion {
  return { ingress, routes: [], kept: asKubeIngress(ingress), reasons, lost: [] };
}

/** A route has one set of rules and one certificate, so hosts that differ in either get a route each. */
export function convert(source: SourceIngress, { config, losers, taken }: ConversionContext): Conversion {
  const isGuarded = mayRestrict(settingsIn(source.annotations));
  const lost = new Set(source.paths.filter((path) => !isGuarded && losers.winnerOver(source, path)));
  const live = groupBy(source.paths.filter((path) => !lost.has(path)), (path) => matchKey(path) + JSON.stringify(path.backend.value)).map(([first]) => first);
  const ingress = { ...source, annotations: withoutKeys(source.annotations, (key) => key === CLASS_ANNOTATION), paths: live.filter((path) => !faultOf(path)) };
  const fallback = source.defaultBackend && !faultOfDefault(source) ? source.defaultBackend : undefined;
  const rest = { paths: live.filter(faultOf), bareHosts: source.bareHosts, defaultBackend: fallback ? undefined : source.defaultBackend };
  const reasons = [
    ...rest.paths.map((path) => `The path "${path.host}${path.path}" ${faultOf(path)}`),
    ...rest.bareHosts.map((host) => `The host "${host}" has no path.`),
    ...rest.defaultBackend ? [`The default backend ${faultOfDefault(source)}`] : [],
  ];
  const whole = reasonsToKeepWhole({ ...source, paths: ingress.paths });
  if (whole.length > 0 || (ingress.paths.length === 0 && !fallback)) {
    return keptWhole(source, nonEmpty([...reasons, ...whole]) ?? [lost.size > 0 ? 'Other Ingresses take all its requests.' : 'It has no rule.']);
  }

  const newName = (suffix: string): string => {
    const plain = fitName(`${ingress.name}-${suffix}`.replaceAll('.', '-'), MOST_IN_NAME);
    const name = taken.has(`${ingress.namespace}/${plain}`) ? fitName(`${plain}-${shortHash(`${ingress.name} ${suffix}`)}`, MOST_IN_NAME) : plain;
    taken.add(`${ingress.namespace}/${name}`);
    return name;
  };
  const labels = nonEmpty(withoutKeys(ingress.labels, (key) => key === ROUTE_LABEL));
  // Each Secret's Certificate belongs to the one Ingress that asks for it.
  const uncertified = withoutKeys(ingress.annotations, (key) => CERTIFICATE_ANNOTATION.test(key));
  const routes: RouteProps[] = routesOf(ingress, config).map((route, index) => ({
    name: index === 0 ? ingress.name : newName(route.hosts[0].replace(/^\*$/, 'any-host').replace('*', 'wildcard')), labels, ...route,
  }));
  if (fallback) {
    routes.push({
      name: routes.length === 0 ? ingress.name : newName('default'),
      labels,
      annotations: routes.length === 0 ? nonEmpty(withoutKeys(uncertified, (key) => HAPROXY_ANNOTATION.test(key))) : undefined,
      hosts: [ANY_HOST],
      fallback: true,
      rules: [{ backends: [{ service: fallback.service, port: fallback.port }] }],
    });
  }
  return {
    ingress: source,
    routes: [...routes.slice(1), routes[0]].map(defined),
    kept: reasons.length > 0 ? asKubeIngress({ ...ingress, ...rest, name: newName('rest'), annotations: uncertified }, ingress.className) : undefined,
    reasons,
    lost: [...lost],
  };
}

function routesOf(ingress: SourceIngress, config: Settings): Pick<RouteProps, 'hosts' | 'annotations' | 'tls' | 'rules'>[] {
  const settings = new CarriedSettings(ingress, config);
  const certificateOf = certificateFinder(ingress.tls);
  const sites = groupBy(ingress.paths, ({ host }) => host).map((paths) => ({
    host: paths[0].host || ANY_HOST,
    certificate: certificateOf(paths[0].host),
    passthrough: paths.some(({ backend }) => settings.isPassthrough(backend)),
    rules: paths.map((path) => ({ ...matchOf(path), ...settings.actionFor(path) })),
  }));
  const certified = new Set<SourceTls | undefined>(ingress.tls.some(({ secretName }) => secretName) ? [undefined] : []);

  return groupBy(sites, ({ host, certificate, rules }) => [host === ANY_HOST, certificate?.secretName, ...rules.map((rule) => JSON.stringify(rule)).sort()].join())
    .map((group) => {
      const [{ certificate, passthrough, rules }] = group;
      const hosts = group.map(({ host }) => host);
      const isFirstUse = !certified.has(certificate) && Boolean(certified.add(certificate));
      const names = certificate && (isFirstUse ? certificate.hosts : hosts.map((host) => (certificate.hosts.includes(host) ? host : wildcardOf(host))));
      const hasTls = Boolean(certificate ?? settings.httpsRedirect) || passthrough;
      const tls = {
        secretName: certificate?.secretName,
        certificateHosts: names && sortedUnique(names).join() !== sortedUnique(hosts).join() ? sortedUnique(names) : undefined,
        passthrough: passthrough || undefined,
        ...settings.httpsRedirect ?? { httpsRedirect: false },
      };
      return {
        annotations: nonEmpty(withoutKeys(settings.annotations(hasTls), (key) => !isFirstUse && CERTIFICATE_ANNOTATION.test(key))),
        hosts,
        tls: hasTls ? tls : undefined,
        access: settings.access,
        rules,
      };
    });
}

function certificateFinder(entries: SourceTls[]): (host: string) => SourceTls | undefined {
  const bySecret = groupBy(entries.filter(({ secretName }) => secretName), ({ secretName }) => secretName!)
    .map((same) => ({ secretName: same[0].secretName, hosts: same.flatMap(({ hosts }) => hosts) }));
  const byHost = new Map(bySecret.flatMap((entry) => entry.hosts.map((host) => [host, entry])));
  return (host) => (host ? byHost.get(host) ?? byHost.get(wildcardOf(host)) : undefined);
}

function matchOf({ path, pathType }: SourcePath): { path?: string; pathType?: PathType } {
  if (pathType === 'Exact') {
    return { path, pathType: PathType.EXACT };
  }
  const prefix = path.replace(/\/$/, '');
  return prefix ? { path: prefix, pathType: pathType === 'Prefix' ? undefined : PathType.RAW_PREFIX } : {};
}

/** Why a path cannot be a rule, to follow its name. */
function faultOf({ path, pathType, backend }: SourcePath): string | undefined {
  const isMatchable = pathType === 'ImplementationSpecific' ? !path || (RAW_PATH.accepts(path) && !path.endsWith('//')) : isPlainPath(path);
  if (!isMatchable || !['Exact', 'Prefix', 'ImplementationSpecific'].includes(pathType)) {
    return 'is no plain URL path of the type Exact, Prefix or ImplementationSpecific. Correct it.';
  }
  return faultOfBackend(backend);
}

function faultOfBackend({ service, port, manifest }: SourcePath['backend']): string | undefined {
  if (!service) {
    return 'leads to no Service. Name one, or remove it.';
  }
  return port ? undefined : manifest ? `names a port that the Service "${service}" does not have. Correct it.`
    : `has no port number, and the Service "${service}" is not in the files. Add it to them.`;
}

function faultOfDefault({ defaultBackend, annotations }: SourceIngress): string | undefined {
  const setting = Object.keys(settingsIn(annotations)).find((name) => !name.startsWith('ssl-redirect'));
  return faultOfBackend(defaultBackend!) ?? (setting && `shares its Ingress with "${setting}", which a fallback cannot have. Give it an Ingress of its own.`);
}

function reasonsToKeepWhole({ className, labels, annotations, tls, paths }: SourceIngress): string[] {
  const legacyClass = annotations[CLASS_ANNOTATION] ?? className;
  const certificateOf = certificateFinder(tls);
  const used = new Set(paths.map(({ host }) => certificateOf(host)?.secretName));
  const settings = sortedUnique(Object.keys(annotations).filter((key) => HAPROXY_ANNOTATION.test(key))
    .map((key) => `${key.replace(HAPROXY_ANNOTATION, '')} ${annotations[key]}`));
  const certifiedHosts = sortedUnique(tls.flatMap(({ hosts, secretName }) => (secretName ? hosts.map((host) => `${host} ${secretName}`) : [])));
  const repeatedKeys = (pairs: string[]): string[] => repeated(pairs.map((pair) => pair.split(' ', 1)[0]));
  return [
    ...labels[STAGE_LABEL] ? ['It is part of a migration already. Carry on from the spec or the app that made it.'] : [],
    ...legacyClass === className || legacyClass.includes('haproxy') ? []
      : [`Its annotation names the class "${legacyClass}", so another controller may serve it too. Give it an ingressClassName instead.`],
    ...repeatedKeys(settings).map((name) => `It has "${name}" under two prefixes, with different values. Keep one.`),
    ...repeatedKeys(certifiedHosts).map((host) => `It has two Secrets for "${host}". Keep one.`),
    ...tls.flatMap(({ hosts, secretName }) => {
      if (hosts.length === 0) {
        return 'It has a tls entry with no hosts, which the controller ignores. List the hosts, or remove the entry.';
      }
      return secretName && !used.has(secretName) ? `None of its paths uses the Secret "${secretName}". Remove that tls entry, or add the host's paths.` : [];
    }),
  ];
}
