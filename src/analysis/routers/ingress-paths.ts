import { backendSettings, encryptionOf, IngressRules, isOn, Settings } from './ingress-settings';
import { Inventory } from './inventory';
import { Doubt, Literals, Source } from './router';
import { groupBy } from '../../core/collections';
import { listOf, Manifest } from '../manifests';

/** One path of one Ingress, or a default backend. */
export interface IngressPath {
  readonly manifest: Manifest;
  /** Empty for every host. */
  readonly host: string;
  readonly path: string;
  readonly pathType: string;
  /** Missing for a backend that is no Service. */
  readonly backend?: string;
  /** The backend's name in the controller's haproxy.cfg. Missing where the controller skips the path. */
  readonly section?: string;
  readonly settings: Settings;
  readonly rules: IngressRules;
  readonly serviceDoubts: Doubt[];
  readonly source: Source;
}

/** The path that gets some requests. */
export interface Claim {
  readonly winner: IngressPath;
  readonly doubts: Doubt[];
}

export interface PathTable {
  readonly exact: Map<string, Claim>;
  readonly prefixes: Map<string, Claim>;
  readonly literals: Literals;
}

/**
 * A Service that is not in the files is taken to have the port.
 *
 * @param owner the Ingress's name, if it has asked for a backend of its own
 */
export function sectionOf(namespace: string, name: string, port: unknown, inventory: Inventory, owner?: string): string | undefined {
  const service = inventory.find('Service', namespace, name);
  const found = service ? listOf(service.object.spec?.ports).find((one) => [one.name, String(one.port)].includes(String(port))) : { port };
  return found && [namespace, owner, 'svc', name, found.name || found.port].filter(Boolean).join('_');
}

export function isPassedThrough({ settings }: IngressPath): boolean {
  return isOn(settings['ssl-passthrough']);
}

/** The paths to one port of a Service share a backend, which has the settings of the Ingress that the controller reads last. */
export function sharedBackendDoubts(sharing: IngressPath[]): Doubt[] {
  const backendOf = (path: IngressPath): string => {
    const { settings, source } = path;
    const custom = new IngressRules({ 'backend-config-snippet': settings['backend-config-snippet'], 'cr-backend': settings['cr-backend'] }, false, source);
    return [isPassedThrough(path), encryptionOf(settings), ...Object.values(backendSettings(settings)), custom.doubts.length].join();
  };
  const [, other] = sharing.length > 1 ? groupBy(sharing, backendOf) : [];
  return other ? [{ source: other[0].source, reason: 'Ingresses share this backend but not its settings, and the controller takes those of either' }] : [];
}

/** The controller sorts the lines of its maps, and the first line for a key wins. A line has the backend, then a hash of each rule. */
export function claimsBy(keyOf: (path: IngressPath) => string | undefined, paths: IngressPath[]): Map<string, Claim> {
  const lineOf = ({ section, rules }: IngressPath): string => section + (rules.keys.length > 0 ? '.' : '');
  const claims = new Map<string, Claim>();
  for (const path of [...paths].sort((a, b) => Number(lineOf(a) > lineOf(b)) - Number(lineOf(a) < lineOf(b)))) {
    const key = keyOf(path);
    const first = key === undefined ? undefined : claims.get(key);
    if (key !== undefined && !first) {
      claims.set(key, { winner: path, doubts: [] });
    } else if (first && lineOf(first.winner) === lineOf(path) && first.winner.rules.keys.join('\n') !== path.rules.keys.join('\n')) {
      first.doubts.push({ source: path.source, reason: 'two Ingresses have this path and backend with different settings, and the controller takes either' });
    }
  }
  return claims;
}

export function pathTable(paths: IngressPath[]): PathTable {
  const stemOf = ({ path }: IngressPath): string => path.replace(/\/$/, '');
  const others = paths.filter(({ pathType }) => pathType !== 'Exact');
  // An Exact path is tried before a prefix that is the whole path.
  const exact = new Map([
    ...claimsBy((path) => stemOf(path) || undefined, others),
    ...claimsBy(({ path }) => path, paths.filter(({ pathType }) => pathType === 'Exact')),
  ]);
  const prefixes = claimsBy((path) => (!stemOf(path) || path.pathType === 'Prefix' ? `${stemOf(path)}/` : stemOf(path)), others);
  return { exact, prefixes, literals: { exact: [...exact.keys()], prefixes: [...prefixes.keys()] } };
}
