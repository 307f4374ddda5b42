import { posix } from 'path';
import { configInFile, configsInConfigMaps } from './haproxy/config-source';
import { HaproxyRouter } from './haproxy/router';
import { findFiles, MANIFEST_FILE, parseManifests } from './manifests';
import { GatewayRouter } from './routers/gateway';
import { GatewayTopology } from './routers/gateway-listeners';
import { ingressRouters } from './routers/ingress';
import { Inventory } from './routers/inventory';
import { Dialect, Router } from './routers/router';
import { readText } from './text-files';
import { UserError } from '../core/user-error';

const CONFIG_NAME = /\.cfg$/i;
const CONFIG_START = /^(?:global|defaults|frontend|backend|listen)(?:[ \t].*)?\n/;

export interface RoutingOptions {
  /** Of the objects that name none. */
  readonly namespace?: string;
  /** Whether a Gateway whose class is not in the files is run by HAProxy Unified Gateway. */
  readonly hug?: boolean;
}

/** All that some files say about routing. */
export interface Routing {
  readonly routers: Router[];
  readonly inventory: Inventory;
  readonly topology: GatewayTopology;
  /** What was skipped or assumed. */
  readonly notes: string[];
}

export function readRouting(paths: string[], options: RoutingOptions = {}): Routing {
  const files = findFiles(paths, (name) => MANIFEST_FILE.test(name) || CONFIG_NAME.test(name));
  return routingOfTexts(files.map((path) => [path, readText(path).replace(/\r\n?/g, '\n')]), configInFile, options);
}

/** The same for files that are not written yet, by their names. */
export function routingOfFiles(files: Map<string, Buffer>, options: RoutingOptions = {}): Routing {
  const texts = [...files].filter(([name]) => MANIFEST_FILE.test(name) || CONFIG_NAME.test(name)).map(([name, bytes]) => [name, bytes.toString()]);
  const beside = (path: string) => (name: string): string | undefined => files.get(posix.join(posix.dirname(path), posix.basename(name)))?.toString();
  return routingOfTexts(texts, (path, text) => ({ ...configInFile(path, text), file: beside(path) }), options);
}

function routingOfTexts(texts: string[][], sourceOf: typeof configInFile, options: RoutingOptions): Routing {
  const isConfig = ([path, text]: string[]): boolean =>
    CONFIG_NAME.test(path) || (!MANIFEST_FILE.test(path) && CONFIG_START.test(text.replace(/^[ \t]*#.*\n/gm, '').trimStart()));
  const errors: string[] = [];
  const manifests = texts.filter((entry) => !isConfig(entry)).flatMap(([path, text]) => parseManifests(text, path, errors));
  if (errors.length > 0) {
    throw new UserError(...errors);
  }
  const routing = routingOf(new Inventory(manifests, options.namespace ?? 'default'), options);
  const configs = texts.filter(isConfig).map(([path, text]) => new HaproxyRouter(sourceOf(path, text)));
  return { ...routing, routers: [...routing.routers, ...configs] };
}

export function routingOf(inventory: Inventory, { hug = false, namespace }: RoutingOptions = {}): Routing {
  const notes: string[] = [];
  const topology = new GatewayTopology(inventory);
  const gateways = [...topology.gateways.values()];
  const routers = [
    ...ingressRouters(inventory, notes),
    ...gateways.map((gateway) => new GatewayRouter(gateway, topology, inventory, hug)),
    ...configsInConfigMaps(inventory).map((source) => new HaproxyRouter(source)),
  ];
  const homeless = inventory.manifests.find(({ object }) => /^Ingress$|Route$/.test(object.kind) && !object.metadata.namespace);
  notes.push(
    ...homeless && !namespace ? [`${homeless.source}: objects with no namespace are taken to be in "default". Name another with --namespace.`] : [],
    ...gateways.filter(({ manifest }) => !manifest).map(({ name }) => `The Gateway ${name} is not in the files, so its listeners are guessed from their names.`),
  );
  return { routers, inventory, topology, notes };
}

/** The routers of one dialect, or all. Finding none is an error, so that a wrong path cannot pass for "nothing changed". */
export function chooseRouters({ routers }: Routing, paths: string[], via?: Dialect): Router[] {
  const chosen = routers.filter(({ dialect, doors }) => (!via || dialect === via) && (dialect !== 'edge' || doors.length > 0));
  if (chosen.length === 0) {
    const edge = 'haproxy.cfg that binds a port';
    const wanted = via ? { ingress: 'Ingress', gateway: 'Gateway or route', edge }[via] : `Ingress, Gateway, route or ${edge}`;
    throw new UserError(`Found no ${wanted} in ${paths.join(', ')}. Name the files that have them.`);
  }
  return chosen;
}
