import { checkCluster } from './cluster';
import { Finding } from './finding';
import { checkGateway, checkRoutes } from './gateway';
import { checkConfig } from './haproxy';
import { checkIngresses } from './ingress';
import { HaproxyRouter } from '../haproxy/router';
import { GatewayRouter } from '../routers/gateway';
import { IngressRouter } from '../routers/ingress';
import { Inventory } from '../routers/inventory';
import { Router } from '../routers/router';
import { Routing } from '../routing';

/** The conflicts and faults in files that go to one cluster. Errors come first. */
export function checkRouting({ routers, inventory, topology }: Routing): Finding[] {
  const findings = [
    ...checkCluster(inventory),
    ...checkRoutes(topology, inventory),
    ...routers.flatMap((router) => checkRouter(router, inventory)),
  ];
  const distinct = [...new Map(findings.map((finding) => [finding.source + finding.message, finding])).values()];
  return [...distinct.filter(({ severity }) => severity === 'error'), ...distinct.filter(({ severity }) => severity !== 'error')];
}

function checkRouter(router: Router, inventory: Inventory): Finding[] {
  if (router instanceof IngressRouter) {
    return checkIngresses(router, inventory);
  }
  return router instanceof GatewayRouter ? checkGateway(router, inventory) : checkConfig(router as HaproxyRouter);
}
