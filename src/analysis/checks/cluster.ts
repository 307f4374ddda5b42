import { error, Finding, rivals } from './finding';
import { HUG_CONTROLLER_NAME } from '../../gateway/profile';
import { listOf, Manifest } from '../manifests';
import { Inventory } from '../routers/inventory';

const ADMIN_PORT_NAME = /^(?:admin|stats?|metrics|prometheus|pprof|healthz?)$/;
const ADMIN_PORTS = [1024, 1042, 6060, 31024, 31060];

/** What a cluster has only once, and the ports that it should not publish. */
export function checkCluster(inventory: Inventory): Finding[] {
  const at = ({ source }: Manifest) => () => source;
  const containers = inventory.all('apps', 'Deployment', 'DaemonSet')
    .flatMap((manifest) => listOf(manifest.object.spec?.template?.spec?.containers).map((container) => ({ manifest, container })));
  const services = inventory.all('', 'Service');
  const published = services.filter(({ object }) => /^(?:NodePort|LoadBalancer)$/.test(object.spec?.type))
    .flatMap((manifest) => listOf(manifest.object.spec.ports).map((port) => ({ manifest, port })));

  const claims = [
    ...containers.flatMap(({ manifest, container }) => [...classesOf(container), ...listOf(container.ports).filter(({ hostPort }) => hostPort)
      .map(({ hostPort, protocol }) => portClaim(hostPort, protocol))].map((claim) => ({ manifest, ...claim }))),
    ...published.flatMap(({ manifest, port: { nodePort, port, protocol = 'TCP' } }) => [
      ...nodePort ? [portClaim(nodePort, protocol)] : [],
      ...manifest.object.spec.loadBalancerIP ? [{ rule: 'port-conflict', thing: `port ${port}/${protocol} at ${manifest.object.spec.loadBalancerIP}` }] : [],
    ].map((claim) => ({ manifest, ...claim }))),
  ];
  const identity = ({ object }: Manifest): string => `${object.kind} ${/Class$/.test(object.kind) ? object.metadata.name : inventory.nameOf(object)}`;

  return [
    ...rivals(inventory.manifests.filter(({ object }) => /^(?:Ingress|Gateway|\w+Route|\w+Class|Certificate|ListenerSet)$/.test(object.kind)), identity)
      .map(([manifest, first]) => error('duplicate-object', at(manifest), `The ${identity(manifest)} is also declared at ${first.source}, and only the last to be applied stays. Keep one.`)),
    ...rivals(claims, ({ thing }) => thing).filter(([claim, first]) => identity(claim.manifest) !== identity(first.manifest))
      .map(([{ manifest, rule, thing }, first]) => error(rule, at(manifest), `The ${identity(manifest)} claims ${thing}, as does the ${identity(first.manifest)} at ${first.manifest.source}. Change one.`)),
    ...published.filter(({ manifest, port }) => isHaproxy(manifest) && (ADMIN_PORT_NAME.test(port.name) || ADMIN_PORTS.includes(port.targetPort ?? port.port)))
      .map(({ manifest, port }) => error('exposed-admin-port', at(manifest), `The ${identity(manifest)} publishes port ${port.port} (${port.name}), which is for operators. Move it to a ClusterIP Service.`)),
  ];
}

function portClaim(port: number, protocol = 'TCP'): { rule: string; thing: string } {
  return { rule: 'port-conflict', thing: `the nodes' port ${port}/${protocol}` };
}

function classesOf({ image, args }: any): { rule: string; thing: string }[] {
  const flag = (name: string): string | undefined => listOf(args).map(String).find((arg) => arg.startsWith(`${name}=`))?.slice(name.length + 1);
  const ingressClass = flag('--ingress.class') ?? (/kubernetes-ingress/.test(image) ? '' : undefined);
  return [
    ...ingressClass === undefined ? [] : [ingressClass ? `the ingress class "${ingressClass}"` : 'the Ingresses with no class'],
    .../haproxy-unified-gateway/.test(image) ? [`the Gateway controller name "${flag('--controller-name') ?? HUG_CONTROLLER_NAME}"`] : [],
  ].map((thing) => ({ rule: 'duplicate-class', thing }));
}

function isHaproxy({ object: { metadata, spec } }: Manifest): boolean {
  return /haproxy|kubernetes-ingress/.test(`${metadata.name} ${Object.values(spec.selector ?? {})}`);
}
