import { ApiObject, Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import { GatewayApi, gatewayApi, GatewayApiVersion, typeMeta } from './api-versions';
import { Attachments } from './attachment';
import { ListenerProtocol, PlatformGatewayAttributes, PlatformGatewayProps } from './gateway-props';
import { addGrants } from './grants';
import { HTTP_LISTENER, listenerErrors, readAllowedNamespaces, readListeners, renderListener, USUAL_PORTS } from './listeners';
import { addGatewayRoute, GatewayContext, IPlatformGateway } from './render';
import { Findings } from '../core/findings';
import { NAMESPACE, OBJECT_NAME } from '../core/formats';
import { Input } from '../core/input';
import { addObject, readMetadataOptions, readName, readNamespace } from '../core/objects';
import { Route } from '../routes/model';

/** A Gateway that a platform team owns and that app teams attach their routes to. */
export class PlatformGateway extends Construct implements IPlatformGateway {
  /** Refers to a Gateway that another repository declares. It adds no object. */
  public static fromAttributes(scope: Construct, id: string, attributes: PlatformGatewayAttributes): IPlatformGateway {
    return new ReferencedGateway(scope, id, attributes);
  }

  public readonly name: string;
  public readonly namespace?: string;
  public readonly targetName: string;

  /** The Gateway, which is also the default child. */
  public readonly gateway: ApiObject;

  private readonly context: GatewayContext;
  private readonly routeNamespaces = new Set<string | undefined>();
  private readonly admitsByName: boolean;

  constructor(scope: Construct, id: string, props: PlatformGatewayProps) {
    super(scope, id);
    const findings = Findings.of(this);
    const input = Input.of(props, findings);
    const name = this.name = readName(input.get('name'), OBJECT_NAME);
    const namespace = this.namespace = readNamespace(input.get('namespace'), this);
    this.targetName = targetNameOf(this);

    const api = readApi(input.get('gatewayApiVersion'));
    const httpsPort = input.get('httpsPort').port() ?? USUAL_PORTS.HTTPS;
    const ports = { ...USUAL_PORTS, HTTPS: httpsPort, TLS: input.get('passthroughPort').port() ?? httpsPort };
    const declared = input.get('listeners').isSet ? readListeners(input.get('listeners'), ports, namespace) : [HTTP_LISTENER];
    for (const listener of input.get('listeners').items()) {
      if (listener.get('protocol').value === ListenerProtocol.HTTPS) {
        listener.get('secretName').required('Name the Secret that holds the certificate.');
      }
    }
    const allowedNamespaces = readAllowedNamespaces(input.get('allowedNamespaces'));
    this.admitsByName = !allowedNamespaces || allowedNamespaces.names !== undefined;
    const attachments = new Attachments({ targetName: this.targetName, declared, portsForNew: ports, allowedNamespaces });
    this.context = { gateway: this, api, attachments };

    const { labels, annotations } = readMetadataOptions(input);
    const secrets = declared.flatMap(({ secretName, secretNamespace }) => (secretName ? { name: secretName, namespace: secretNamespace } : []));
    if (!namespace && secrets.some((secret) => secret.namespace)) {
      input.get('namespace').reject("A Secret in another namespace needs a ReferenceGrant that names the Gateway's. Set it here or on the chart.");
    }
    addGrants(this, api, { name: `gateway-${name}.from-${namespace}`, labels, from: { kind: 'Gateway', namespace }, toKind: 'Secret', to: secrets }, findings);

    const renderListeners = (): object[] => {
      const names = [...new Set([namespace, ...this.routeNamespaces])].filter((known) => known !== undefined).sort();
      return attachments.listeners.map((listener) => renderListener(listener, namespace, allowedNamespaces ?? { names }));
    };
    this.gateway = addObject(this, 'Resource', findings, {
      ...typeMeta(api, 'Gateway'),
      metadata: { name, namespace, labels, annotations },
      spec: { gatewayClassName: readName(input.get('gatewayClassName'), OBJECT_NAME), listeners: Lazy.any({ produce: renderListeners }) },
    });
    this.node.addValidation({ validate: () => listenerErrors(attachments.listeners) });
    input.rejectUnknownKeys();
  }

  /** @internal */
  public _addRoute(route: Route, scope: Construct, findings: Findings): void {
    if (route.namespace && !this.namespace) {
      findings.error(`namespace is "${route.namespace}", but ${this.targetName} has none for the route to refer to. Set the Gateway's or its chart's namespace.`);
    } else if (!route.namespace && this.namespace && (this.admitsByName || route.tls?.secretName)) {
      findings.error(`namespace is missing, but ${this.targetName} must name it to admit the route or to read its Secret. Set it here or on the chart.`);
    }
    this.routeNamespaces.add(route.namespace);
    addGatewayRoute(route, this.context, scope, findings);
  }
}

class ReferencedGateway extends Construct implements IPlatformGateway {
  public readonly name: string;
  public readonly namespace: string;
  public readonly targetName: string;

  private readonly context: GatewayContext;

  constructor(scope: Construct, id: string, attributes: PlatformGatewayAttributes) {
    super(scope, id);
    const input = Input.of(attributes, Findings.of(this));
    const listeners = input.get('listeners');
    this.name = readName(input.get('name'), OBJECT_NAME);
    this.namespace = readName(input.get('namespace'), NAMESPACE);
    const targetName = this.targetName = targetNameOf(this);
    this.context = {
      gateway: this,
      api: readApi(input.get('gatewayApiVersion')),
      attachments: new Attachments(listeners.isSet
        ? { targetName, declared: readListeners(listeners, USUAL_PORTS, this.namespace) }
        : { targetName, declared: [HTTP_LISTENER], portsForNew: USUAL_PORTS }),
    };
    input.rejectUnknownKeys();
  }

  /** @internal */
  public _addRoute(route: Route, scope: Construct, findings: Findings): void {
    addGatewayRoute(route, this.context, scope, findings);
  }
}

function targetNameOf({ name, namespace }: IPlatformGateway): string {
  return `Gateway "${namespace ? `${namespace}/` : ''}${name}"`;
}

function readApi(input: Input<GatewayApiVersion | undefined>): GatewayApi {
  return gatewayApi(input.oneOf(Object.values(GatewayApiVersion)));
}
