import { error, Finding, rivals } from './finding';
import { GATEWAY_GROUP } from '../../gateway/api-versions';
import { listOf, Manifest } from '../manifests';
import { GatewayRouter } from '../routers/gateway';
import { GatewayTopology } from '../routers/gateway-listeners';
import { matchesOf, RuleMatch } from '../routers/gateway-rules';
import { Inventory } from '../routers/inventory';

function titleOf({ object }: Manifest, inventory: Inventory): string {
  return `${object.kind} ${inventory.nameOf(object)}`;
}

export function checkGateway({ gateway: { listeners, name }, isHug }: GatewayRouter, inventory: Inventory): Finding[] {
  const title = ({ attached }: RuleMatch): string => titleOf(attached.manifest, inventory);
  const claim = ({ attached, type, path, conditions, doubts }: RuleMatch): string =>
    JSON.stringify([attached.hostname, type, path, conditions.map(({ part, literals }) => `${part}=${literals.exact}`).sort(), doubts.length > 0 && doubts[0].source()]);
  const where = ({ attached, path }: RuleMatch): string => `"${attached.hostname || '*'}${path || '/'}"`;
  const declared = listeners.filter(({ owner }) => owner);

  return [
    ...rivals(declared, ({ port, hostname }) => `${port} ${hostname}`).map(([listener, first]) =>
      error('host-conflict', listener.source, `The listeners "${listener.name}" and "${first.name}" of the Gateway ${name} have one port and host. Remove one.`)),
    ...rivals(declared, ({ port }) => String(port)).filter(([a, b]) => a.protocol !== b.protocol && (isHug || [a, b].some(({ protocol }) => protocol === 'HTTP')))
      .map(([listener, first]) => error('port-conflict', listener.source, `Port ${listener.port} of the Gateway ${name} has both ${first.protocol} and ${listener.protocol} listeners. Move one kind.`)),
    ...listeners.filter(({ ungranted }) => ungranted).map(({ source, ungranted, name: listener }) =>
      error('missing-grant', source, `The listener "${listener}" uses the Secret ${ungranted}, and no ReferenceGrant there allows that. Add one.`)),
    ...listeners.flatMap(({ routes }) => rivals([...new Map(routes.map((one) => [`${one.manifest.source} ${one.hostname}`, one])).values()]
      .flatMap((attached) => matchesOf(attached, isHug)), claim))
      .filter(([match, first]) => match.rule !== first.rule)
      .map(([match, first]) => (match.attached.manifest === first.attached.manifest
        ? error('dead-rule', match.source, `${title(match)} matches ${where(match)} here just as at ${first.source()}${isHug ? ', as HAProxy Unified Gateway 1.0 reads it' : ''}. Merge the two rules, or make their paths differ.`)
        : error('path-conflict', match.source, `${title(match)} claims ${where(match)}, as does ${title(first)} at ${first.source()}. Remove one.`))),
  ];
}

export function checkRoutes(topology: GatewayTopology, inventory: Inventory): Finding[] {
  return [
    ...topology.unattached.map(({ source, route, parent }) =>
      error('unattached-route', source, `${titleOf(route, inventory)} attaches to nothing: the ${parent} has no listener of that name, kind and host that admits its namespace. Correct one of the two.`)),
    ...inventory.all(GATEWAY_GROUP, 'HTTPRoute', 'TLSRoute').flatMap((route) => listOf(route.object.spec?.rules).flatMap((rule, index) => listOf(rule.backendRefs)
      .filter(({ name, namespace }) => namespace && !topology.mayRefer(route.object, 'Service', name, namespace))
      .map(({ name, namespace }) => error('missing-grant', () => route.sourceOf('spec', 'rules', index), `${titleOf(route, inventory)} uses the Service ${namespace}/${name}, and no ReferenceGrant there allows that. Add one.`)))),
  ];
}
