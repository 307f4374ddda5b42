import { Command, Option } from 'commander';
import { textIn } from './options';
import type { Routing, RoutingOptions } from '../analysis/routing';
import { NAMESPACE } from '../core/formats';

export function viaOption(flag: string, description: string): Option {
  return new Option(`${flag} <dialect>`, description).choices(['ingress', 'gateway', 'edge']);
}

export function namespaceOption(): Option {
  return new Option('-n, --namespace <name>', 'the namespace of objects that name none').argParser(textIn(NAMESPACE));
}

/** Adds the options of every command that reads routers from files. */
export function withRoutingOptions(command: Command): Command {
  return command
    .addOption(namespaceOption())
    .option('--hug', 'take a Gateway whose class is not in the files for HAProxy Unified Gateway 1.0');
}

export async function loadRouting(paths: string[], options: RoutingOptions): Promise<Routing> {
  const routing = (await import('../analysis/routing.js')).readRouting(paths, options);
  routing.notes.forEach((note) => console.error(note));
  return routing;
}
