import { GatewayApiVersion } from './api-versions';
import { MetadataOptions } from '../core/objects';

/** What a listener accepts. */
export enum ListenerProtocol {
  /** Plain HTTP. */
  HTTP = 'HTTP',
  /** HTTP over TLS, which the Gateway decrypts. */
  HTTPS = 'HTTPS',
  /** TLS that is passed through to a backend. */
  TLS = 'TLS',
}

/** The namespaces whose routes may attach. Set one of the three. */
export interface AllowedNamespaces {
  /**
   * Namespaces by name.
   *
   * @default - not chosen by name
   */
  readonly names?: string[];

  /**
   * Namespaces that have all these labels.
   *
   * @default - not chosen by label
   */
  readonly matchLabels?: Record<string, string>;

  /**
   * Every namespace.
   *
   * @default false
   */
  readonly all?: boolean;
}

/** A port and host on which a Gateway accepts traffic. */
export interface GatewayListener {
  /** What the listener accepts. */
  readonly protocol: ListenerProtocol;

  /**
   * The host, such as `shop.example.com` or `*.example.com`.
   *
   * @default - every host
   */
  readonly hostname?: string;

  /**
   * The port.
   *
   * @default - 80 for HTTP; the Gateway's `httpsPort` or `passthroughPort` for the others
   */
  readonly port?: number;

  /**
   * The name by which routes attach.
   *
   * @default - made from the protocol and the host: `http`, `https.shop.example.com`, `https-wildcard.example.com`
   */
  readonly name?: string;

  /**
   * The Secret with the certificate. An HTTPS listener of a Gateway that you declare needs one.
   *
   * @default - none
   */
  readonly secretName?: string;

  /**
   * The namespace of that Secret. Another namespace than the Gateway's gets a ReferenceGrant.
   *
   * @default - the Gateway's namespace
   */
  readonly secretNamespace?: string;

  /**
   * The namespaces whose routes may attach to this listener.
   *
   * @default - the Gateway's `allowedNamespaces`
   */
  readonly allowedNamespaces?: AllowedNamespaces;
}

/** What an app's repository knows of a Gateway that is declared elsewhere. */
export interface PlatformGatewayAttributes {
  /** The name of the Gateway. */
  readonly name: string;

  /** The namespace of the Gateway. */
  readonly namespace: string;

  /**
   * The Gateway's listeners, as its owner declares them. A route that none of them can serve then fails synthesis.
   *
   * @default - taken to be one named `http`, and one with the default name for each host that has its own Secret or passthrough
   */
  readonly listeners?: GatewayListener[];

  /**
   * The release of Gateway API in the cluster, which decides the API versions.
   *
   * @default GatewayApiVersion.V1_5
   */
  readonly gatewayApiVersion?: GatewayApiVersion;
}

/** Properties for `PlatformGateway`. */
export interface PlatformGatewayProps extends MetadataOptions {
  /** The name of the Gateway. */
  readonly name: string;

  /**
   * The namespace of the Gateway.
   *
   * @default - the chart's namespace
   */
  readonly namespace?: string;

  /** The GatewayClass of the implementation that runs it. */
  readonly gatewayClassName: string;

  /**
   * The listeners that the platform provides. A route in the same app adds one for each host that has its own Secret or
   * passthrough; a route in another repository needs its listener declared here.
   *
   * @default - HTTP on port 80, for every host
   */
  readonly listeners?: GatewayListener[];

  /**
   * The port of HTTPS listeners that name none.
   *
   * @default 443
   */
  readonly httpsPort?: number;

  /**
   * The port of passthrough listeners that name none. Some implementations cannot share it with HTTPS.
   *
   * @default - the same as `httpsPort`
   */
  readonly passthroughPort?: number;

  /**
   * The namespaces whose routes may attach.
   *
   * @default - the Gateway's own, and those of its routes in the same app
   */
  readonly allowedNamespaces?: AllowedNamespaces;

  /**
   * The release of Gateway API in the cluster, which decides the API versions.
   *
   * @default GatewayApiVersion.V1_5
   */
  readonly gatewayApiVersion?: GatewayApiVersion;
}
