import { isIP } from 'net';
import { Sides } from './answers';
import { App, blockedBy, ClusterView, notProven, Obstacle, titleOf } from './cluster-view';
import { KubeObject, listOf } from '../../analysis/manifests';
import { ROUTES_FILE } from '../../edge/names';
import { parseRoutesMap } from '../../edge/routes-map';
import { begins, CONFIG_FILE, parseConfig } from '../../haproxy-cfg/parse';
import { EDGE_ANNOTATION, EDGE_SERVER_ANNOTATION, PERCENT_ANNOTATION, TRANSFER_ANNOTATION } from '../../migration/markers';
import { joinShares } from '../../workload/file-parts';
import { concreteHost } from '../probe';

const ASSUME = 'When the ingress controller gets no more requests for it, pass --assume-moved.';

type Resolve = (host: string) => Promise<string[]>;

/** Public traffic must reach the Gateway and no longer the Ingress, by what DNS or the edge says now. */
export async function checkTraffic(app: App, sides: Sides, view: ClusterView, resolve: Resolve): Promise<Obstacle[]> {
  if (app.annotations[TRANSFER_ANNOTATION] === 'edge') {
    return checkEdge(app, view);
  }
  if (app.hosts.length === 0) {
    return [notProven('traffic', `It names no host, so DNS does not show where its traffic goes. ${ASSUME}`)];
  }
  const [old, next] = await addressesOf(sides, resolve);

  return (await Promise.all(app.hosts.map(async (host) => {
    const answers = await resolve(concreteHost(host));
    const stale = answers.filter((address) => old.includes(address) && !next.includes(address));
    if (stale.length > 0) {
      return blockedBy('traffic', [`DNS still sends "${host}" to the Ingress at ${stale.join(', ')}. Point it at ${next.join(', ') || 'the Gateway'}, and wait out its TTL.`]);
    }
    return answers.length > 0 && answers.every((address) => next.includes(address) && !old.includes(address))
      ? [] : [notProven('traffic', `DNS gives ${answers.join(', ') || 'no address'} for "${host}", which does not show where its traffic goes. ${ASSUME}`)];
  }))).flat();
}

/** Before the cutover, and after going back, the routes may be deleted. So neither DNS nor the edge may lead to them. */
export async function checkNoTraffic(app: App, sides: Sides, view: ClusterView, resolve: Resolve): Promise<Obstacle[]> {
  if (app.annotations[TRANSFER_ANNOTATION] === 'edge') {
    return checkEdgeServers(app, view, (servers) => !servers.includes(app.annotations[EDGE_SERVER_ANNOTATION])) ?? [];
  }
  const [old, next] = await addressesOf(sides, resolve);
  return blockedBy('traffic', (await Promise.all(app.hosts.map(async (host) => {
    const early = (await resolve(concreteHost(host))).filter((address) => next.includes(address) && !old.includes(address));
    return early.length > 0
      ? `DNS sends "${host}" to the Gateway at ${early.join(', ')}, which is to have no traffic at "${app.stage}". Point it at ${old.join(', ') || 'the Ingress'}, and wait out its TTL.` : [];
  }))).flat());
}

function addressesOf({ ingress, gateway }: Sides, resolve: Resolve): Promise<string[][]> {
  return Promise.all([ingress, gateway].map(async ({ addresses }) =>
    (await Promise.all(addresses.map(async (name) => (isIP(name) ? name : resolve(name))))).flat()));
}

function checkEdge(app: App, view: ClusterView): Obstacle[] {
  const percent = app.annotations[PERCENT_ANNOTATION];
  if (percent !== '100') {
    return blockedBy('traffic', [`The edge sends ${percent}% to the Gateway. Raise edge.gatewayPercent to 100.`]);
  }
  return checkEdgeServers(app, view, (servers) => servers.join() === app.annotations[EDGE_SERVER_ANNOTATION])
    ?? [notProven('traffic', `The edge is not in this cluster, so its config cannot be seen. ${ASSUME}`)];
}

/** Judges the servers that the running edge has for each host. Gives nothing for an edge that is not in the cluster. */
function checkEdgeServers({ annotations, hosts }: App, view: ClusterView, areRight: (servers: string[]) => boolean): Obstacle[] | undefined {
  const [namespace, name] = annotations[EDGE_ANNOTATION]?.split('/') ?? [];
  const deployment = name ? view.find('Deployment', namespace, name) : undefined;
  if (!deployment) {
    return undefined;
  }
  const { metadata, spec, status } = deployment;
  if (status?.observedGeneration !== metadata.generation || [status.replicas, status.updatedReplicas].some((count) => count !== spec.replicas)) {
    return blockedBy('traffic', [`${titleOf(deployment)}, the edge, has not finished its rollout. Wait for it.`]);
  }

  const files = joinShares(configMapsOf(deployment).map((configMap) => view.find('ConfigMap', namespace, configMap)?.data ?? {}));
  const backends = new Map(parseRoutesMap(files[ROUTES_FILE] ?? '').map(({ host, backend }) => [host, backend]));
  const { sections } = parseConfig(files[CONFIG_FILE] ?? '');
  const serversOf = (host: string): string[] => sections.filter((section) => section.keyword === 'backend' && section.name === backends.get(host))
    .flatMap(({ directives }) => directives.filter((line) => begins(line, 'server')).map(({ words }) => words[1]));
  return blockedBy('traffic', hosts.filter((host) => !areRight(serversOf(host)))
    .map((host) => `${titleOf(deployment)}, the edge, sends "${host}" to ${serversOf(host).join(' and ') || 'nothing'}. Apply the edge that was synthesized with this stage.`));
}

function configMapsOf({ spec }: KubeObject): string[] {
  return listOf(spec.template.spec.volumes).flatMap((volume) => [volume, ...listOf(volume.projected?.sources)])
    .flatMap(({ configMap }) => configMap?.name ?? []);
}
