import { importConfig } from './haproxy/import-config';
import { Imported, synthImported } from './imported';
import { routingAfterApplying } from './ingress/applied';
import { importIngresses, IngressImportOptions } from './ingress/import-ingresses';
import { isIngress } from './ingress/survey';
import { Finding } from '../../analysis/checks/finding';
import { compareRoutings } from '../../analysis/diff/compare';
import { Report, reportOf } from '../../analysis/diff/report';
import { HaproxyRouter } from '../../analysis/haproxy/router';
import { Routing, routingOfFiles } from '../../analysis/routing';
import { UserError } from '../../core/user-error';

export interface CheckedImport extends Imported {
  /** How the result differs from the user's files. Absent if nothing could be imported. */
  readonly routing?: Report;
}

/** Imports the Ingresses in some files, or else their one haproxy.cfg, and compares the result with them. */
export function importRouting(before: Routing, options: IngressImportOptions): CheckedImport {
  const configs = before.routers.filter((router) => router instanceof HaproxyRouter);
  if (before.inventory.manifests.some(isIngress)) {
    const { charts, findings } = importIngresses(before, options);
    const passedOver = configs.map(({ source }): Finding => ({
      severity: 'warning', rule: 'not-imported', source: source.sourceOf(1), message: 'A haproxy.cfg is not imported together with Ingresses. Import it alone.',
    }));
    const imported = { charts, findings: [...findings, ...passedOver] };
    return checked(imported, onlyIngresses(before), (files) => onlyIngresses(routingAfterApplying(before.inventory, files)));
  }
  if (configs.length !== 1) {
    throw new UserError(configs.length === 0
      ? 'Found no Ingress and no haproxy.cfg to import. Name the files that have them.'
      : `Found several configs: ${configs.map(({ source }) => source.sourceOf(1)).join(', ')}. Import one at a time, or join them if they are one.`);
  }
  const { charts, findings, original } = importConfig(configs[0].source);
  return checked({ charts, findings }, { ...routingOfFiles(new Map()), routers: [new HaproxyRouter(original)] }, routingOfFiles);
}

function onlyIngresses(routing: Routing): Routing {
  return { ...routing, routers: routing.routers.filter(({ dialect }) => dialect === 'ingress') };
}

/** A lost restriction is an error even if the importer has overlooked it. */
function checked(imported: Imported, before: Routing, routingOf: (files: Map<string, Buffer>) => Routing): CheckedImport {
  if (imported.charts.length === 0) {
    return imported;
  }
  const routing = reportOf(compareRoutings(before, routingOf(synthImported(imported.charts))));
  const lost = routing.differences.filter(({ kind }) => kind === 'lost-restriction').map(({ old, url }): Finding => ({
    severity: 'error',
    rule: 'lost-restriction',
    source: old.source ?? before.routers[0].name,
    message: `The result would let through requests for ${url} that this stops. Add the restriction by hand.`,
  }));
  return { charts: imported.charts, findings: [...imported.findings, ...lost], routing };
}
