import { Conversion } from './convert';
import { backendsOf, CLASS_ANNOTATION } from './source-ingress';
import { Finding, warning } from '../../../analysis/checks/finding';
import { checkIngresses } from '../../../analysis/checks/ingress';
import { IngressRouter } from '../../../analysis/routers/ingress';
import { Inventory } from '../../../analysis/routers/inventory';
import { sortedUnique } from '../../../core/collections';
import { CERTIFICATE_ANNOTATION, HAPROXY_ANNOTATION } from '../../../routes/target';

const OTHER_CONTROLLER = /^(?:[\w-]+\.ingress\.kubernetes\.io|nginx\.(?:org|com)|haproxy-ingress\.github\.io|konghq\.com|projectcontour\.io)\//;

export function quoted(names: string[]): string {
  return sortedUnique(names).map((name) => `"${name}"`).join(', ');
}

/** What `check` finds, as it bears on an import. */
export function faultsIn(router: IngressRouter, inventory: Inventory, isChosen: (key: string) => boolean): Finding[] {
  return checkIngresses(router, inventory).flatMap((finding): Finding | [] => {
    const named = [...finding.message.matchAll(/\bIngress ([\w.-]+\/[\w.-]*\w)/g)].map(([, key]) => key);
    if (finding.rule === 'removed-api' || (named.length > 0 && !named.some(isChosen))) {
      return [];
    }
    // A port is never guessed.
    return finding.rule === 'unresolved-backend' ? { ...finding, severity: 'error' } : finding;
  });
}

/** All in which the result is not simply the Ingress in other words, and all that it relies on. */
export function remarksOn({ ingress, routes, lost }: Conversion, inventory: Inventory): Finding[] {
  const { manifest: { object, source }, className, annotations, labels } = ingress;
  const remarks: Finding[] = [];
  const remark = (rule: string, applies: unknown, text: string): void => {
    remarks.push(...applies ? [warning(rule, () => source, `Ingress ${ingress.key} ${text}`)] : []);
  };
  const foreign = Object.keys(annotations).filter((key) => OTHER_CONTROLLER.test(key));
  const others = routes.slice(0, -1);
  const isCertified = (route: Conversion['routes'][0]): boolean => Object.keys(route.annotations ?? {}).some((key) => CERTIFICATE_ANNOTATION.test(key));
  const namesClass = object.spec?.ingressClassName ?? annotations[CLASS_ANNOTATION] ?? inventory.find('IngressClass', '', className);

  remark('upgraded-api', object.apiVersion !== 'networking.k8s.io/v1', `is ${object.apiVersion}, which Kubernetes no longer serves. It is upgraded to networking.k8s.io/v1.`);
  remark('assumed-class', routes.length > 0 && !namesClass, `names no class, and the files have no default one. It gets "${className}". If that is wrong, add the IngressClass to the files.`);
  remark('ignored-setting', foreign.length > 0, `has ${quoted(foreign)}, which the HAProxy controller does not read. It is kept, and has no effect, even if it is a restriction.`);
  remark('managed-by-helm', labels['app.kubernetes.io/managed-by'] === 'Helm',
    'belongs to a Helm release, whose next upgrade would undo the changes. Annotate it with helm.sh/resource-policy=keep, and then take it out of the release.');
  remark('split', others.length > 0,
    `is more than one route can hold, so it also becomes ${quoted(others.slice(0, 3).map(({ name }) => name))}${others.length > 3 ? ` and ${others.length - 3} more` : ''}.`);
  remark('split', others.some(isCertified), 'passes some of its Secrets to new Ingresses. After applying, check that each Secret still has a Certificate.');
  lost.forEach(({ host, path }) => remark('path-conflict', true, `gets no request for "${host}${path}", since another claim wins. That path is left out.`));
  remark('approximate', routes.some(({ rules }) => rules.some((rule) => rule.timeouts)),
    'has a timeout-server, which becomes timeouts.backend. On a Gateway that is approximate: it limits the whole exchange, and not each silence.');
  return remarks;
}

/** The controller's settings that no prop stands for. They go on working on an Ingress, and nowhere else. */
export function verbatimIn({ ingress, routes }: Conversion): Finding[] {
  const kept = routes.flatMap(({ annotations = {} }) => Object.keys(annotations)).filter((key) => HAPROXY_ANNOTATION.test(key));
  const services = new Map(backendsOf(ingress).filter(({ settings }) => Object.keys(settings).length > 0).map((backend) => [backend.manifest!, backend]));
  return [
    ...kept.length > 0
      ? [warning('kept-verbatim', () => ingress.manifest.source, `Ingress ${ingress.key} has ${quoted(kept)}, for which a route has no prop. It is kept as an annotation.`)] : [],
    ...[...services].map(([{ source }, { service, settings }]) =>
      warning('service-setting', () => source, `Service ${ingress.namespace}/${service} has ${quoted(Object.keys(settings))}. That stays on the Service, which is not imported.`)),
  ];
}
