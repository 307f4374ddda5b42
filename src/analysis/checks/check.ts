import { checkCluster } from './cluster';
import { Finding } from './finding';
import { checkGateway, checkRoutes } from './gateway';
import { checkConfig } from './haproxy';
import { checkIngresses } from './ingress';
import { HaproxyRouter } from '../haproxy/router';
import { GatewayRouter } from '../routers/gateway';
import { IngressRouter } from '../routers/ingress';
import { Routing } from '../routing';

/** The conflicts and faults in files that go to one cluster. Errors come first. */
export function checkRouting({ routers, inventory, topology }: Routing): Finding[] {
  const findings = [
    ...checkCluster(inventory),
    ...checkRoutes(topology, inventory),
    ...routers.flatMap((router) => (router instanceof IngressRouter ? checkIngresses(router, inventory)
      : router instanceof GatewayRouter ? checkGateway(router, inventory) : checkConfig(router as HaproxyRouter))),
  ];
  return [...new Map(findings.map((finding) => [finding.source + finding.message, finding])).values()]
    .sort((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
}
