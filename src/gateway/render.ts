import { Construct } from 'constructs';
import { GATEWAY_GROUP, GatewayApi, typeMeta } from './api-versions';
import { Attachments } from './attachment';
import { addBackendTlsPolicies } from './backend-tls';
import { addGrants } from './grants';
import { backendRef, httpRuleParts, httpsRedirectRules } from './http-rules';
import { splitStably } from './split';
import { checkGatewaySupport } from './support';
import { sortedUnique } from '../core/collections';
import { Findings } from '../core/findings';
import { fitName } from '../core/names';
import { addObject } from '../core/objects';
import { isService, Route } from '../routes/model';
import { IRouteTarget, refusal } from '../routes/target';

const MOST_PARENTS = 32;

/** A Gateway. Routes on it become HTTPRoutes and TLSRoutes. */
export interface IPlatformGateway extends IRouteTarget {
  /** The name of the Gateway. */
  readonly name: string;

  /** The namespace of the Gateway, if one is named. */
  readonly namespace?: string;
}

export interface GatewayContext {
  readonly gateway: IPlatformGateway;
  readonly api: GatewayApi;
  readonly attachments: Attachments;
}

/** Adds a route's objects. Those that others refer to come first, so that applying them in order breaks no reference. */
export function addGatewayRoute(route: Route, context: GatewayContext, scope: Construct, findings: Findings): void {
  const { gateway, api, attachments } = context;
  const { tls, labels, namespace } = route;
  const refuse = refusal(gateway, findings);
  const kind = tls?.passthrough ? 'TLSRoute' : 'HTTPRoute';
  const backends = route.rules.flatMap((rule) => rule.backends).filter(isService);
  checkGatewaySupport(route, api, refuse);

  addGrants(scope, api, {
    name: `${route.name}.from-${namespace}`,
    labels,
    from: { kind, namespace },
    toKind: 'Service',
    to: backends.map((backend) => ({ name: backend.service, namespace: backend.namespace ?? namespace })),
  }, findings);
  addGrants(scope, api, {
    name: `${route.name}-tls`,
    labels,
    from: { kind: 'Gateway', namespace: gateway.namespace },
    toKind: 'Secret',
    to: tls?.secretName ? [{ name: tls.secretName, namespace }] : [],
  }, findings);
  if (!tls?.passthrough) {
    addBackendTlsPolicies(route, gateway, api, scope, findings);
  }

  const listeners = new Map(route.hosts.map((host) => [host, attachments.attach(route, host, scope, findings)]));
  const ruleParts = httpRuleParts(route.rules, refuse);
  for (const hosts of splitStably(route.hosts, 'hosts', String)) {
    const parentRef = { group: GATEWAY_GROUP, kind: 'Gateway', name: gateway.name, namespace: gateway.namespace };
    const parentsOn = (side: 'plain' | 'secure'): object[] =>
      sortedUnique(hosts.items.flatMap((host) => listeners.get(host)![side])).map((sectionName) => ({ ...parentRef, sectionName }));
    const add = (routeKind: typeof kind, suffix: string, parentRefs: object[], rules: object[]): void => {
      if (parentRefs.length > MOST_PARENTS) {
        refuse('hosts', `they are served by ${parentRefs.length} listeners, and a route can name ${MOST_PARENTS}`, 'Spread them over several routes.');
      }
      addObject(scope, suffix ? routeKind + suffix : 'Resource', findings, {
        ...typeMeta(api, routeKind),
        metadata: { name: fitName(route.name + suffix), namespace, labels, annotations: route.annotations },
        spec: { parentRefs, hostnames: hosts.items, rules },
      });
    };

    for (const rules of ruleParts) {
      const suffix = hosts.suffix + rules.suffix;
      // First, so that it is there when a route that was plain HTTP leaves the HTTP listener.
      if (tls?.redirect) {
        add('HTTPRoute', `${suffix}-https-redirect`, parentsOn('plain'), httpsRedirectRules(rules.items, tls.redirect));
      }
      if (tls?.passthrough) {
        add(kind, suffix, parentsOn('secure'), [{ backendRefs: backends.map(backendRef) }]);
      } else {
        // With no redirect, both schemes are served alike, so the route attaches to the whole Gateway.
        add(kind, suffix, tls?.redirect ? parentsOn('secure') : [parentRef], rules.items);
      }
    }
  }
}
