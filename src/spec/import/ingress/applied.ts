import { defaultNamespaceOf, isIngress } from './survey';
import { Manifest } from '../../../analysis/manifests';
import { Inventory } from '../../../analysis/routers/inventory';
import { Routing, routingOf, routingOfFiles, RoutingOptions } from '../../../analysis/routing';

/**
 * The routing once `files` have been applied over the objects of `before`. Routes hold no Services, classes or ConfigMaps,
 * so only this can be compared with the Ingresses that they came from.
 */
export function routingAfterApplying(before: Inventory, files: Map<string, Buffer>, options: RoutingOptions = {}): Routing {
  const keyOf = (manifest: Manifest): string =>
    `${isIngress(manifest) ? '' : manifest.object.apiVersion.replace(/\/?v[0-9]\w*$/, '')} ${manifest.object.kind} ${before.nameOf(manifest.object)}`;
  const applied = routingOfFiles(files).inventory.manifests;
  const replaced = new Set(applied.map(keyOf));
  return routingOf(new Inventory([...before.manifests.filter((manifest) => !replaced.has(keyOf(manifest))), ...applied], defaultNamespaceOf(before)), options);
}
