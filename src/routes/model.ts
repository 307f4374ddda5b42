import { BackendTls, BasicAuth, HeaderChanges, PathType, RouteBackend, RouteRedirect, UrlRewrite } from './rule-props';
import { Metadata } from '../core/objects';

/*
 * The neutral form of a route, which every target renders. It is checked and canonical: defaults are filled in,
 * hosts are in lower case, sets are sorted, and a prefix has no final slash. Each `source` is the path of the prop
 * that a part came from, for messages.
 */

export interface Route extends Metadata {
  readonly labels: Record<string, string>;
  readonly annotations: Record<string, string>;
  readonly hosts: string[];
  readonly tls?: Tls;
  /** In the order of their declaration. */
  readonly rules: Rule[];
}

export interface Tls {
  readonly secretName?: string;
  readonly passthrough: boolean;
  readonly redirect?: { readonly statusCode: number; readonly port: number };
}

export interface Rule {
  readonly source: string;
  readonly match: Match;
  readonly backends: Backend[];
  readonly redirect?: Redirect;
  readonly rewrite?: UrlRewrite;
  readonly requestHeaders: Required<HeaderChanges>;
  readonly responseHeaders: Required<HeaderChanges>;
  readonly requestTimeoutMillis?: number;
  readonly backendTimeoutMillis?: number;
  /** The route's restrictions and the rule's own, combined. */
  readonly access: Access;
}

export interface Match {
  readonly pathType: PathType;
  readonly path: string;
  /** Empty for every method. */
  readonly methods: string[];
  /** By lower-case name. */
  readonly headers: Record<string, string>;
  readonly query: Record<string, string>;
}

export interface Backend extends RouteBackend {
  readonly source: string;
  /** Set only where it differs from the route's. */
  readonly namespace?: string;
  readonly weight: number;
  readonly tls?: BackendTls;
}

export interface Redirect extends RouteRedirect {
  readonly statusCode: number;
}

export interface Access {
  /** The props that restrict the rule. Empty if it is open. */
  readonly sources: string[];
  readonly allow?: string[];
  readonly deny?: string[];
  readonly basicAuth?: BasicAuth;
}
