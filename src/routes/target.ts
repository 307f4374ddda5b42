import { Construct, IConstruct } from 'constructs';
import { Route } from './model';
import { Findings } from '../core/findings';

/** The prefixes under which the ingress controller reads its annotations. No other target obeys them. */
export const HAPROXY_ANNOTATION = /^(?:haproxy\.org|haproxy\.com|ingress\.kubernetes\.io)\//;

/** What asks cert-manager for a Certificate. It reads these on an Ingress, and not on an HTTPRoute. */
export const CERTIFICATE_ANNOTATION = /^(?:(?:acme\.)?cert-manager\.io\/|kubernetes\.io\/tls-acme$)/;

/** Something that serves an `AppRoute`. Only this library implements it. */
export interface IRouteTarget extends IConstruct {
  /** Names the target in messages, such as `IngressClass "haproxy"`. Equal names mean the same target. */
  readonly targetName: string;

  /**
   * Adds the route's objects to `scope`, and an error to `findings` for each thing that it cannot express.
   *
   * @internal
   */
  _addRoute(route: Route, scope: Construct, findings: Findings): void;
}

/** Makes the function with which a target refuses part of a route. */
export function refusal(target: IRouteTarget, findings: Findings): Refuse {
  return (field, reason, remedy) => findings.error(`${field} cannot be expressed on ${target.targetName}: ${reason}. ${remedy}`);
}

export type Refuse = (field: string, reason: string, remedy: string) => void;
