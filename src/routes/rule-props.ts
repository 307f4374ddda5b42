import { Duration } from 'cdk8s';

/** How a rule's path is compared with a request's. Both ways are case-sensitive. */
export enum PathType {
  /** Whole segments: `/api` matches `/api` and `/api/users`, but not `/apix`. */
  PREFIX = 'prefix',
  /** The whole path. */
  EXACT = 'exact',
}

/** TLS from the proxy to a backend. The backend's certificate is verified unless you opt out. */
export interface BackendTls {
  /**
   * The name to send as SNI and to find in the certificate.
   *
   * @default - `<service>.<namespace>.svc` on a Gateway; the ingress controller checks no name
   */
  readonly hostname?: string;

  /**
   * A Secret beside the Service whose `tls.crt` is the CA to trust. This is the form that an Ingress takes.
   *
   * @default - no CA for an Ingress
   */
  readonly caSecretName?: string;

  /**
   * A ConfigMap beside the Service whose `ca.crt` is the CA to trust. This is the form that a Gateway takes.
   *
   * @default - the system's CAs, if `caSecretName` is not set either
   */
  readonly caConfigMapName?: string;

  /**
   * Encrypts, but accepts any certificate.
   *
   * @default false
   */
  readonly insecureSkipVerify?: boolean;
}

/** Where a rule sends requests. */
export interface RouteBackend {
  /** The name of a Service. */
  readonly service: string;

  /** A port of that Service. */
  readonly port: number;

  /**
   * The name of that port. On a Gateway it confines `tls` to this port, which otherwise holds for the whole Service.
   *
   * @default - not known
   */
  readonly portName?: string;

  /**
   * The namespace of the Service.
   *
   * @default - the route's namespace
   */
  readonly namespace?: string;

  /**
   * This backend's share of the rule's requests, relative to the other weights. 0 gets none.
   *
   * @default 1
   */
  readonly weight?: number;

  /**
   * TLS to this backend.
   *
   * @default - plain HTTP
   */
  readonly tls?: BackendTls;
}

/** A change to the host or path of a request's URL. The query stays. */
export interface UrlRewrite {
  /**
   * The new host.
   *
   * @default - the request's host
   */
  readonly host?: string;

  /**
   * Replaces the whole path. It excludes `replacePrefix`.
   *
   * @default - the request's path
   */
  readonly replacePath?: string;

  /**
   * Replaces the prefix that the rule matched. With the path `/api`, `/` turns `/api/users` into `/users`.
   *
   * @default - the request's path
   */
  readonly replacePrefix?: string;
}

/** A redirect to a changed form of the request's URL. */
export interface RouteRedirect extends UrlRewrite {
  /**
   * `http` or `https`.
   *
   * @default - the request's scheme
   */
  readonly scheme?: string;

  /**
   * The new port.
   *
   * @default - the scheme's usual port; on a Gateway, the listener's port if `scheme` is not set either
   */
  readonly port?: number;

  /**
   * 301, 302, 303, 307 or 308.
   *
   * @default 302
   */
  readonly statusCode?: number;
}

/** Changes to the headers of a request or a response. Values are plain text. */
export interface HeaderChanges {
  /**
   * Headers to set, in place of any of the same name.
   *
   * @default - none
   */
  readonly set?: Record<string, string>;

  /**
   * Headers to add, beside any of the same name.
   *
   * @default - none
   */
  readonly add?: Record<string, string>;

  /**
   * Names of headers to remove.
   *
   * @default - none
   */
  readonly remove?: string[];
}

/** Time limits for a rule's requests. */
export interface RouteTimeouts {
  /**
   * The limit for the whole request, until the response has ended.
   *
   * @default - the target's own limit
   */
  readonly request?: Duration;

  /**
   * How long to wait for the backend. The ingress controller times each silence; Gateway API times the whole exchange.
   *
   * @default - the target's own limit
   */
  readonly backend?: Duration;
}

/** HTTP basic authentication. The ingress controller asks for it on plain HTTP too, before any redirect to HTTPS. */
export interface BasicAuth {
  /** A Secret in the route's namespace. Each key is a user, and its value a crypt(3) hash of the password. */
  readonly secretName: string;

  /**
   * The realm that clients are told.
   *
   * @default - the target's own
   */
  readonly realm?: string;
}

/** Who may send requests. A request must pass all that is set. */
export interface RouteAccess {
  /**
   * The only source addresses and CIDR ranges that get in.
   *
   * @default - every address
   */
  readonly allow?: string[];

  /**
   * Source addresses and CIDR ranges that are refused.
   *
   * @default - none
   */
  readonly deny?: string[];

  /**
   * Asks for a user name and a password.
   *
   * @default - no authentication
   */
  readonly basicAuth?: BasicAuth;
}

/** Which requests to handle, and how. A rule has either `backends` or a `redirect`. */
export interface RouteRule {
  /**
   * The path to match.
   *
   * @default "/"
   */
  readonly path?: string;

  /**
   * How `path` is compared.
   *
   * @default PathType.PREFIX
   */
  readonly pathType?: PathType;

  /**
   * The methods to match, such as `GET`. Any one of them will do.
   *
   * @default - every method
   */
  readonly methods?: string[];

  /**
   * Headers that must all have exactly these values.
   *
   * @default - no header is required
   */
  readonly headers?: Record<string, string>;

  /**
   * Query parameters that must all have exactly these values.
   *
   * @default - no parameter is required
   */
  readonly query?: Record<string, string>;

  /**
   * Where matching requests go.
   *
   * @default - none, for a rule with a `redirect`
   */
  readonly backends?: RouteBackend[];

  /**
   * Answers matching requests with a redirect.
   *
   * @default - requests go to `backends`
   */
  readonly redirect?: RouteRedirect;

  /**
   * Changes the URL that the backend sees.
   *
   * @default - the URL is kept
   */
  readonly rewrite?: UrlRewrite;

  /**
   * Changes the headers that the backend sees.
   *
   * @default - no changes
   */
  readonly requestHeaders?: HeaderChanges;

  /**
   * Changes the headers of the backend's response.
   *
   * @default - no changes
   */
  readonly responseHeaders?: HeaderChanges;

  /**
   * Time limits.
   *
   * @default - the target's own
   */
  readonly timeouts?: RouteTimeouts;

  /**
   * Restrictions on top of the route's. `deny` adds to the route's list, `allow` must lie within the route's, and
   * `basicAuth` takes the place of the route's.
   *
   * @default - the route's restrictions
   */
  readonly access?: RouteAccess;
}
