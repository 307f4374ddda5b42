import { existsSync } from 'fs';
import { basename, dirname, join } from 'path';
import { findFiles, isKind, KubeObject, listOf, qualifiedName, readManifests } from './manifests';
import { readText } from './text-files';
import { groupBy } from '../core/collections';
import { HOST_PATTERN } from '../core/formats';
import { UserError } from '../core/user-error';
import { HTTP_FRONTEND, NOT_FOUND_BACKEND, PRIVATE_SIDE, ROUTES_FILE, SNI_FRONTEND } from '../edge/names';
import { Flag, parseRoutesMap } from '../edge/routes-map';
import { GATEWAY_GROUP } from '../gateway/api-versions';
import { findListeners, PortListener } from '../haproxy-cfg/listeners';
import { begins, CONFIG_FILE, HaproxyConfig, parseConfig } from '../haproxy-cfg/parse';
import { joinShares } from '../workload/file-parts';

/** A host and path that some files promise to serve. */
export interface Endpoint {
  /** `tls` is passthrough, where the protocol inside is not known. */
  readonly scheme: 'http' | 'https' | 'tls';
  /** In lower case. It may be a wildcard. */
  readonly host: string;
  readonly port: number;
  readonly path: string;
  /** Whether only the private side of an edge reaches it. */
  readonly isPrivate?: boolean;
  /** Whether it takes more than the path to match a rule, so that a plain GET may find none. */
  readonly isConditional?: boolean;
}

const USUAL_PORTS = { http: 80, https: 443, tls: 443 };

/** The endpoints of the Ingresses, routes and edges in files and folders. */
export function readEndpoints(paths: string[]): Endpoint[] {
  const configs = findFiles(paths, (name) => name === CONFIG_FILE).filter((file) => basename(file) === CONFIG_FILE);
  const folders = configs.map((file) => dirname(file)).filter((folder) => existsSync(join(folder, ROUTES_FILE)));
  const endpoints = [
    ...folders.flatMap((folder) => edgeEndpoints(parseConfig(readText(join(folder, CONFIG_FILE))), readText(join(folder, ROUTES_FILE)))),
    ...manifestEndpoints(readManifests(paths.filter((path) => !configs.includes(path))).map(({ object }) => object)),
  ];
  if (endpoints.length === 0) {
    throw new UserError(`Found no host in ${paths.join(', ')}. Name an edge's folder, or manifests with an edge, an Ingress, an HTTPRoute or a TLSRoute.`);
  }
  return distinct(endpoints);
}

export function distinct(endpoints: Endpoint[]): Endpoint[] {
  return groupBy(endpoints, urlOf).map(([first]) => first);
}

export function urlOf({ scheme, host, port, path }: Endpoint): string {
  return `${scheme}://${host}${port === USUAL_PORTS[scheme] ? '' : `:${port}`}${path}`;
}

/** The first address on which a generated edge takes a scheme, on one of its sides. */
export function edgeListener(config: HaproxyConfig, scheme: Endpoint['scheme'], isPrivate: boolean): PortListener | undefined {
  const sections = config.sections.filter(({ name }) => name === (scheme === 'http' ? HTTP_FRONTEND : SNI_FRONTEND));
  return findListeners({ ...config, sections }).ports
    .find(({ directive: { words } }) => !words.includes('ssl') && words.includes('private') === isPrivate);
}

export function edgeEndpoints(config: HaproxyConfig, routesMap: string): Endpoint[] {
  const [httpPort, httpsPort] = (['http', 'https'] as const).map((scheme) => edgeListener(config, scheme, false)?.firstPort);
  const privateBackends = new Set(config.sections.filter(({ directives }) => directives.some((directive) => begins(directive, 'acl', PRIVATE_SIDE)))
    .map(({ name }) => name));
  return parseRoutesMap(httpPort || httpsPort ? routesMap : '').flatMap(({ host, backend, flags, paths }) => {
    const scheme = flags.includes(Flag.PASSTHROUGH) ? 'tls' : flags.includes(Flag.NO_TLS) ? 'http' : 'https';
    return [...backend === NOT_FOUND_BACKEND ? [] : [['/', backend]], ...paths].map(([key, target]): Endpoint => ({
      scheme,
      host,
      port: (scheme === 'http' ? httpPort : httpsPort)!,
      path: scheme === 'tls' ? '' : key.replace(/\/\??$/, '') || '/',
      isPrivate: flags.includes(Flag.PRIVATE) || privateBackends.has(target),
      isConditional: target.includes('/'),
    }));
  });
}

export function manifestEndpoints(objects: KubeObject[]): Endpoint[] {
  const gateways = new Map(objects.filter((object) => isKind(object, GATEWAY_GROUP, 'Gateway')).map((gateway) => [qualifiedName(gateway), gateway]));
  const workloadOf = (configMap: KubeObject): string => qualifiedName(configMap).replace(/-config-[0-9a-f]+(?:-[0-9]+)?$/, '');
  const configMaps = groupBy(objects.filter((object) => isKind(object, '', 'ConfigMap')), workloadOf);
  return [
    ...objects.filter((object) => isKind(object, 'networking.k8s.io', 'Ingress')).flatMap(ingressEndpoints),
    ...objects.filter((object) => isKind(object, GATEWAY_GROUP, 'HTTPRoute', 'TLSRoute')).flatMap((route) => routeEndpoints(route, gateways)),
    ...configMaps.map((shares) => joinShares(shares.map(({ data }) => data ?? {})))
      .flatMap((files) => (files[CONFIG_FILE] && files[ROUTES_FILE] ? edgeEndpoints(parseConfig(files[CONFIG_FILE]), files[ROUTES_FILE]) : [])),
  ];
}

function ingressEndpoints({ metadata, spec }: KubeObject): Endpoint[] {
  const passesThrough = Object.entries(metadata.annotations ?? {}).some(([key, value]) => key.endsWith('/ssl-passthrough') && String(value) === 'true');
  const tlsHosts = hostsIn(listOf(spec?.tls).flatMap((tls) => listOf(tls.hosts)));
  return listOf(spec?.rules).flatMap((rule) => hostsIn([rule.host]).flatMap((host) => {
    const scheme = passesThrough ? 'tls' : tlsHosts.includes(host) || tlsHosts.includes(host.replace(/^[^.]+/, '*')) ? 'https' : 'http';
    return listOf(rule.http?.paths).map(({ path }) => ({ scheme, host, port: USUAL_PORTS[scheme], path: scheme === 'tls' ? '' : pathOf(path) }));
  }));
}

function routeEndpoints({ kind, metadata, spec }: KubeObject, gateways: Map<string, KubeObject>): Endpoint[] {
  const doors = listOf(spec?.parentRefs).map((parent) => {
    const gateway = gateways.get([parent.namespace ?? metadata.namespace, parent.name].filter(Boolean).join('/'));
    const listener = listOf(gateway?.spec?.listeners).find(({ name }) => name === parent.sectionName);
    // Where the Gateway is in someone else's files, the listener's name is all there is to go by.
    const isSecure = /^https/i.test(listener?.protocol ?? parent.sectionName ?? '') || parent.port === USUAL_PORTS.https;
    const scheme = kind === 'TLSRoute' ? 'tls' as const : isSecure ? 'https' as const : 'http' as const;
    return { scheme, port: Number(listener?.port ?? parent.port ?? USUAL_PORTS[scheme]) };
  });
  const matches = listOf(spec?.rules).flatMap((rule) => (listOf(rule.matches).length > 0 ? listOf(rule.matches) : [{}]));
  const paths = matches.filter(({ path }) => path?.type !== 'RegularExpression').map(({ path }) => pathOf(path?.value));
  return distinct(hostsIn(listOf(spec?.hostnames))
    .flatMap((host) => doors.flatMap((door) => (door.scheme === 'tls' ? [''] : paths).map((path) => ({ ...door, host, path })))));
}

function hostsIn(values: unknown[]): string[] {
  return values.flatMap((host) => (typeof host === 'string' && HOST_PATTERN.accepts(host) ? host.toLowerCase() : []));
}

function pathOf(value: unknown): string {
  return typeof value === 'string' && value.startsWith('/') ? value.replace(/[^!-~]+/g, encodeURI) : '/';
}
