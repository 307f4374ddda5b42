import { App, blockedBy, ClusterView, hostsOf, Obstacle, titleOf } from './cluster-view';
import { conditionProblems } from './conditions';
import { KubeObject, listOf } from '../../analysis/manifests';
import { hostsOverlap } from '../../edge/hosts';
import { GATEWAY_GROUP } from '../../gateway/api-versions';
import { HUG_CONTROLLER_NAME } from '../../gateway/profile';

/** One parent of a route, with what it leads to as far as that exists. */
export interface Attachment {
  readonly route: KubeObject;
  readonly ref: any;
  /** The Gateway or ListenerSet. */
  readonly parent?: KubeObject;
  readonly gateway?: KubeObject;
  /** The parent's listeners that serve the route. */
  readonly listeners: any[];
}

export function attachmentsOf({ routes }: App, view: ClusterView): Attachment[] {
  const resolve = (ref: any, from: KubeObject): KubeObject | undefined => view.find(ref.kind ?? 'Gateway', ref.namespace ?? from.metadata.namespace, ref.name);
  return routes.flatMap((route) => listOf(route.spec.parentRefs).map((ref): Attachment => {
    const parent = resolve(ref, route);
    const serves = ({ name, protocol, hostname }: any): boolean => (ref.sectionName ? name === ref.sectionName
      : protocol.startsWith('HTTP') && (!hostname || hostsOf(route).some((host) => hostsOverlap(host, hostname))));
    const gateway = parent?.kind === 'ListenerSet' ? resolve(parent.spec.parentRef, parent) : parent;
    return { route, ref, parent, gateway, listeners: listOf(parent?.spec.listeners).filter(serves) };
  }));
}

/** The GatewayClass, the Gateway, the app's listeners and its routes must each be accepted as they are now. */
export function checkStatus(attachments: Attachment[], view: ClusterView): Obstacle[] {
  return blockedBy('status', attachments.flatMap(({ route, ref, parent, gateway, listeners }) => {
    const gatewayClass = gateway && view.find('GatewayClass', undefined, gateway.spec.gatewayClassName);
    if (!parent || !gateway) {
      return [`${titleOf(route)} attaches to the ${ref.kind ?? 'Gateway'} "${ref.name}", which ${parent ? 'has no Gateway' : 'does not exist'}. Apply it.`];
    }
    if (!gatewayClass) {
      return [`${titleOf(gateway)} has the class "${gateway.spec.gatewayClassName}", which does not exist. Install its controller.`];
    }
    const statusOf = (name: string): unknown => listOf(parent.status?.listeners).find((status) => status.name === name)?.conditions;
    return [
      ...conditionProblems(gatewayClass, gatewayClass.status?.conditions, ['Accepted']),
      ...[gateway, parent].flatMap((object) => conditionProblems(object, object.status?.conditions, ['Accepted', 'Programmed'])),
      ...listeners.length === 0 ? [`${titleOf(parent)} has no listener ${ref.sectionName ? `"${ref.sectionName}" ` : ''}for ${titleOf(route)}. Add it.`] : [],
      ...listeners.flatMap(({ name }) => conditionProblems(parent, statusOf(name), ['Accepted', 'ResolvedRefs', 'Programmed'], `, listener "${name}",`)),
      ...routeProblems(route, ref, gatewayClass.spec.controllerName),
    ];
  }));
}

function routeProblems(route: KubeObject, ref: any, controllerName: string): string[] {
  const keyOf = ({ kind = 'Gateway', namespace = route.metadata.namespace, name, sectionName }: any): string => [kind, namespace, name, sectionName].join();
  const statuses = listOf(route.status?.parents).filter(({ parentRef }) => keyOf(parentRef) === keyOf(ref));
  const own = statuses.find((status) => status.controllerName === controllerName);
  const misread = listOf(route.spec.rules).flatMap((rule) => listOf(rule.matches))
    .some(({ path, method, headers, queryParams }) => method ?? headers ?? queryParams ?? (path?.type === 'PathPrefix' && !path.value.endsWith('/')));
  return [
    ...own
      ? conditionProblems(route, own.conditions, ['Accepted', 'ResolvedRefs'])
      : [`${titleOf(route)} has no status from "${controllerName}" for "${ref.sectionName ?? ref.name}". Is that controller running?`],
    ...statuses.filter((status) => status.controllerName !== controllerName)
      .map((status) => `${titleOf(route)} has a status from "${status.controllerName}", but its class belongs to "${controllerName}". Stop that controller, and create the route anew.`),
    ...controllerName === HUG_CONTROLLER_NAME && misread
      ? [`${titleOf(route)} has matches that HAProxy Unified Gateway 1.0 accepts and misreads. Set the Gateway's profile to HUG_1_0, and synthesize again.`] : [],
  ];
}

/** Looks up Services and grants itself, because not every implementation reports them. */
export function checkReferences(app: App, attachments: Attachment[], view: ClusterView): Obstacle[] {
  const grantProblems = (from: KubeObject, kind: string, { name, namespace }: any): string[] => {
    const allows = ({ metadata, spec }: KubeObject): boolean => metadata.namespace === namespace
      && listOf(spec.from).some((one) => one.group === GATEWAY_GROUP && one.kind === from.kind && one.namespace === from.metadata.namespace)
      && listOf(spec.to).some((one) => one.group === '' && one.kind === kind && (one.name ?? name) === name);
    return !namespace || namespace === from.metadata.namespace || view.all('ReferenceGrant').some(allows)
      ? [] : [`No ReferenceGrant in "${namespace}" lets ${titleOf(from)} use the ${kind} "${name}". Apply the grant that was synthesized with it.`];
  };
  const serviceProblems = (from: KubeObject, { name, namespace = from.metadata.namespace, port }: any): string[] => {
    const service = view.find('Service', namespace, name);
    return listOf(service?.spec.ports).some((one) => one.port === port)
      ? [] : [`${titleOf(from)} leads to the Service ${namespace}/${name}, which ${service ? `has no port ${port}` : 'does not exist'}. Correct the route or the Service.`];
  };

  const ingressBackends = (ingress: KubeObject): any[] => listOf(ingress.spec.rules).flatMap((rule) => listOf(rule.http?.paths))
    .flatMap(({ backend: { service } }) => (service?.port.number ? { name: service.name, port: service.port.number } : []));
  return blockedBy('references', [
    ...app.routes.length > 0 ? []
      : app.ingresses.flatMap((ingress) => ingressBackends(ingress).flatMap((backend) => serviceProblems(ingress, backend))),
    ...app.routes.flatMap((route) => listOf(route.spec.rules).flatMap((rule) => listOf(rule.backendRefs))
      .flatMap((backend) => [...serviceProblems(route, backend), ...grantProblems(route, 'Service', backend)])),
    ...attachments.flatMap(({ parent, listeners }) => listeners.flatMap(({ tls }) => listOf(tls?.certificateRefs))
      .flatMap((secret) => grantProblems(parent!, 'Secret', secret))),
  ]);
}
