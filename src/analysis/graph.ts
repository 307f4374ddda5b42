import { urlOf, valueOf } from './concrete-request';
import { Explorer } from './diff/explore';
import { Router, withoutPort } from './routers/router';
import { groupBy, sortedUnique } from '../core/collections';

/** A listener with more hosts than this shows those of one domain in one box. */
const MOST_BOXES = 12;

export interface Link {
  readonly listener: string;
  /** A name that no rule spells out is shown as a wildcard. */
  readonly host: string;
  readonly backend: string;
  readonly passthrough: boolean;
}

/** Which hosts reach which backends through each port, by what the router really does. */
export function linksOf(router: Router): Link[] {
  const links = new Map<string, Link>();
  const [named, suffixes] = [new Set<string>(), new Set<string>()];
  const seen = new Set<object>();
  const spy: Router = {
    ...router,
    route: (request) => router.route({
      ...request,
      read(part, literals) {
        if (literals && (part === 'host' || part === 'sni') && !seen.has(literals) && seen.add(literals)) {
          literals.exact?.forEach((name) => named.add(withoutPort(name).toLowerCase()));
          literals.suffixes?.forEach((suffix) => suffixes.add(suffix.toLowerCase()));
        }
        return request.read(part, literals);
      },
    }),
  };

  const found: Link[] = [];
  new Explorer([spy], (request, [{ action, backends = [] }]) => {
    const host = valueOf(request.parts, 'host')!;
    if (!request.parts.has('sni') && /^[a-z0-9.-]*[a-z0-9]$/.test(host) && !urlOf(request).includes('/.well-known/acme-challenge/')) {
      const listener = `${router.name} :${request.port}`;
      found.push(...backends.map(({ name }) => ({ listener, host, backend: name, passthrough: action === 'passthrough' })));
    }
  }).explore();

  for (const link of found) {
    const suffix = [...link.host].map((_, index) => link.host.slice(index)).find((end) => suffixes.has(end));
    const host = named.has(link.host) ? link.host : `*${suffix ?? ''}`;
    links.set([link.listener, host, link.backend].join(), { ...link, host });
  }
  return [...links.values()];
}

/** A Mermaid flowchart. */
export function asMermaid(links: Link[]): string {
  const ids = new Map<string, string>();
  const nodes: string[] = [];
  // Entities, because a name may hold anything.
  const escape = (text: string): string => text.replace(/[^\w .:/-]/gu, (char) => `#${char.codePointAt(0)};`);
  const node = (kind: string, lines: string[], [open, close] = '[]'.split('')): string => {
    const key = kind + lines.join();
    if (!ids.has(key)) {
      ids.set(key, `${kind}${ids.size + 1}`);
      nodes.push(`${ids.get(key)}${open}"${lines.map(escape).join('<br>')}"${close}`);
    }
    return ids.get(key)!;
  };

  const arrows = groupBy(links, ({ listener }) => listener).flatMap((ofListener) => {
    const from = node('listener', [ofListener[0].listener], ['([', '])']);
    const byHost = groupBy(ofListener, ({ host, passthrough }) => `${host} ${passthrough}`);
    const backendsOf = (some: Link[]): string[] => sortedUnique(some.map(({ backend }) => backend));
    const isCrowded = byHost.length > MOST_BOXES;
    const boxKey = (some: Link[]): string => `${some[0].passthrough} ${isCrowded ? some[0].host.replace(/^[^.]*/, '') : backendsOf(some)}`;

    return groupBy(byHost, boxKey).flatMap((box) => {
      const arrow = box[0][0].passthrough ? '-. passthrough .->' : '-->';
      if (isCrowded) {
        return `${from} ${arrow} ${node('hosts', box.map((some) => `${some[0].host} to ${backendsOf(some).join(' / ')}`).sort())}`;
      }
      const hosts = node('hosts', box.map(([{ host }]) => host).sort());
      return [`${from} ${arrow} ${hosts}`, ...backendsOf(box[0]).map((backend) => `${hosts} --> ${node('backend', [backend], ['[[', ']]'])}`)];
    });
  });
  return ['flowchart LR', ...[...nodes, ...new Set(arrows)].map((line) => `  ${line}`)].join('\n');
}
