import { isDeepStrictEqual } from 'util';
import { listOf, Manifest } from '../manifests';
import { Inventory } from '../routers/inventory';

const OTHER_ROUTES = /^(?:TCP|UDP|GRPC)Route$/;
const HAPROXY_GROUP = /\.haproxy\.org\//;
const TCP_SERVICES_FLAG = '--configmap-tcp-services=';

/** The objects that can route requests, that no model reads, and that only one side has in this form. */
export function changesOutsideModels(old: Inventory, next: Inventory): Manifest[] {
  const [before, after] = [old, next].map(outsideModels);
  const contentOf = (manifest?: Manifest): unknown => manifest && (manifest.object.spec ?? manifest.object.data);
  return [...new Map([...before, ...after])]
    .filter(([key]) => !isDeepStrictEqual(contentOf(before.get(key)), contentOf(after.get(key))))
    .map(([, manifest]) => manifest);
}

function outsideModels(inventory: Inventory): Map<string, Manifest> {
  const tcpServices = inventory.all('apps', 'Deployment', 'DaemonSet')
    .flatMap(({ object }) => listOf(object.spec?.template?.spec?.containers))
    .flatMap(({ args }) => listOf(args).map(String).filter((arg) => arg.startsWith(TCP_SERVICES_FLAG)))
    .map((arg) => arg.slice(TCP_SERVICES_FLAG.length));
  const routes = inventory.manifests.filter(({ object }) => OTHER_ROUTES.test(object.kind) || HAPROXY_GROUP.test(object.apiVersion)
    || (object.kind === 'ConfigMap' && tcpServices.includes(inventory.nameOf(object))));
  return new Map(routes.map((manifest) => [`${manifest.object.kind} ${inventory.nameOf(manifest.object)}`, manifest]));
}
