import { error, Finding, rivals, warning } from './finding';
import { listOf } from '../manifests';
import { IngressPath, IngressRouter, wildcardOf } from '../routers/ingress';
import { isOn, settingsIn } from '../routers/ingress-settings';
import { Inventory } from '../routers/inventory';

export const CONFIG_MAP_ONLY = /^timeout-(?!server$|check$)|^(?:maxconn|nbthread|hard-stop-after|proxy-protocol|ssl-certificate|(?:global|frontend|stats)-config-snippet)$/;

export function checkIngresses(router: IngressRouter, inventory: Inventory): Finding[] {
  const title = ({ manifest }: IngressPath): string => `Ingress ${inventory.nameOf(manifest.object)}`;
  const place = ({ host, path }: IngressPath): string => `"${host || '*'}${path}"`;
  const claim = ({ host, path, pathType }: IngressPath): string => `${host} ${pathType === 'Exact' ? `=${path}` : path.replace(/\/$/, '')}`;
  const passthrough = router.paths.filter(({ settings }) => isOn(settings['ssl-passthrough']));
  const passedHosts = new Set(passthrough.map(({ host }) => host));
  const firstPaths = [...new Map(router.paths.map((path) => [path.manifest, path])).values()];

  return [
    ...rivals(router.paths, claim).filter(([path, first]) => path.manifest !== first.manifest || path.backend !== first.backend).map(([path, first]) =>
      error('path-conflict', path.source, `${title(path)} claims ${place(path)}, as does ${title(first)} at ${first.source()}. Only one gets the requests. Remove one.`)),
    ...rivals(router.defaultBackends, () => '').map(([path, first]) =>
      error('path-conflict', path.source, `${title(path)} has a default backend, as has ${title(first)}. It holds for the whole controller, which takes either. Keep one.`)),
    ...router.paths.filter(({ host, settings }) => passedHosts.has(host) && !isOn(settings['ssl-passthrough'])).map((path) =>
      error('host-conflict', path.source, `${title(path)} has rules for "${path.host}", which another Ingress passes through. They never apply over HTTPS. Make the two agree.`)),
    ...router.paths.flatMap((path) => backendFindings(path, `${title(path)}, ${place(path)},`, inventory)),
    ...router.paths.filter(({ path }) => /[*()[\]|^$]/.test(path)).map((path) =>
      warning('dead-rule', path.source, `${title(path)} has the path "${path.path}", which the controller takes for plain text and not for a pattern. Use a prefix.`)),
    ...passthrough.filter(({ host }) => router.certificates.has(wildcardOf(host))).map((path) =>
      warning('http2-reuse', path.source, `The certificate for "${wildcardOf(path.host)}" also covers the passthrough host "${path.host}", so a browser may send its requests on another host's connection. Use a certificate that leaves it out.`)),
    ...firstPaths.filter(({ settings: s }) => passthrough.length > 0 && !isOn(s['ssl-passthrough']) && (s['allow-list'] ?? s.whitelist ?? s['deny-list'] ?? s.blacklist)).map((path) =>
      warning('list-beside-passthrough', path.source, `${title(path)} has an address list, and ${title(passthrough[0])} passes TLS through. Controller 3.2.11 can then stop enforcing the list over HTTPS. Give passthrough a class of its own.`)),
    ...firstPaths.flatMap((path) => settingFindings(path, title(path))),
  ];
}

function backendFindings({ backend, source }: IngressPath, subject: string, inventory: Inventory): Finding[] {
  const [namespace, name, port] = backend?.split(/[/:]/) ?? [];
  const service = backend ? inventory.find('Service', namespace, name) : undefined;
  if (!backend) {
    return [error('unresolved-backend', source, `${subject} leads to no Service, and the controller skips it. Name a Service.`)];
  } else if (service && !listOf(service.object.spec?.ports).some((one) => String(one.port) === port)) {
    return [error('unresolved-backend', source, `${subject} leads to the port "${port}", which the Service ${namespace}/${name} does not have. Correct one of them.`)];
  }
  return service || /^[0-9]+$/.test(port) ? [] : [warning('unresolved-backend', source, `${subject} names the port "${port}" of ${namespace}/${name}, which is not in the files. Add the Service, or use the number.`)];
}

function settingFindings({ manifest: { object, source }, settings }: IngressPath, title: string): Finding[] {
  const at = (): string => source;
  const redirects = settings['ssl-redirect'] ? isOn(settings['ssl-redirect']) : listOf(object.spec.tls).some(({ hosts }) => listOf(hosts).length > 0);
  return [
    ...object.apiVersion === 'networking.k8s.io/v1' ? [] : [error('removed-api', at, `${title} is ${object.apiVersion}, which Kubernetes no longer serves. Use networking.k8s.io/v1.`)],
    ...object.metadata.annotations?.['kubernetes.io/ingress.class'] && !object.spec.ingressClassName
      ? [warning('ignored-setting', at, `${title} names its class in an annotation, which the controller does not read. Use ingressClassName.`)] : [],
    ...Object.keys(settingsIn(object.metadata.annotations)).filter((name) => CONFIG_MAP_ONLY.test(name))
      .map((name) => warning('ignored-setting', at, `${title} has "${name}", which has no effect on an Ingress. Move it to the controller's ConfigMap.`)),
    ...redirects && !settings['ssl-redirect-port']
      ? [warning('redirect-port', at, `${title} redirects HTTP to port 8443, unless the controller's ConfigMap says otherwise. Set ssl-redirect-port to 443.`)] : [],
  ];
}
