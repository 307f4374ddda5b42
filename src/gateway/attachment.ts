import { Construct } from 'constructs';
import { AllowedNamespaces, ListenerProtocol } from './gateway-props';
import { belongsInSet } from './listener-sets';
import { DefaultPorts, Listener, listenerName } from './listeners';
import { Findings } from '../core/findings';
import { Route } from '../routes/model';

/** The listeners that serve one host of a route. */
export interface HostListeners {
  readonly plain: Listener[];
  readonly secure: Listener[];
}

export interface ListenerPlan {
  readonly targetName: string;
  readonly declared: Listener[];
  /** The ports for listeners that a route brings. Without them, the declared listeners are all that there is. */
  readonly portsForNew?: DefaultPorts;
  readonly allowedNamespaces?: AllowedNamespaces;
  /** Whether a route brings its listener in a ListenerSet. */
  readonly usesSets: boolean;
}

interface SecureChoice {
  readonly listeners: Listener[];
  readonly owner: Construct;
}

/**
 * Finds the listeners for routes. Routes attach to them by name, which every implementation supports.
 *
 * A route's choice depends only on the declared listeners and on itself, never on the routes before it.
 */
export class Attachments {
  private readonly secureByHost = new Map<string, SecureChoice>();
  private readonly added = new Map<string, Listener>();

  constructor(private readonly plan: ListenerPlan) {}

  /** The declared listeners, then those that routes have brought. */
  public get listeners(): Listener[] {
    return [...this.plan.declared, ...[...this.added.keys()].sort().map((name) => this.added.get(name)!)];
  }

  /** Whether a route has brought the listener, and not the platform. */
  public isBrought(listener: Listener): boolean {
    return this.added.has(listener.name);
  }

  public attach(route: Route, host: string, owner: Construct, findings: Findings): HostListeners {
    const plain = this.serving(ListenerProtocol.HTTP, host);
    const secure = route.tls ? this.secureListeners(route, host, owner, findings) : this.serving(ListenerProtocol.HTTPS, host);
    const needed = route.tls ? [...secure, ...route.tls.redirect ? plain : []] : [...plain, ...secure];

    if (route.tls?.redirect && plain.length === 0) {
      findings.error(`${this.plan.targetName} has no HTTP listener for "${host}" to redirect from. Add one to its listeners, or set tls.httpsRedirect to false.`);
    } else if (!route.tls && needed.length === 0) {
      findings.error(`${this.plan.targetName} has no listener for "${host}". Add one to its listeners.`);
    }
    const excluding = needed.filter((listener) => !this.admits(listener, route.namespace));
    // A route with no TLS of its own is served if any listener takes it.
    if (excluding.length > 0 && (route.tls || excluding.length === needed.length)) {
      findings.error(`The listener "${excluding[0].name}" of ${this.plan.targetName} does not admit the namespace "${route.namespace}". Add it to allowedNamespaces.`);
    }
    // A listener for one host takes that host's traffic from a wildcard listener, so a wildcard route needs it too.
    const withNarrower = (listeners: Listener[]): Listener[] => [...listeners, ...this.plan.declared.filter((other) =>
      other.protocol === listeners[0]?.protocol && other.hostname && covers(host, other.hostname) && this.admits(other, route.namespace))];
    return { plain: withNarrower(plain), secure: withNarrower(secure) };
  }

  private secureListeners(route: Route, host: string, owner: Construct, findings: Findings): Listener[] {
    const { secretName, passthrough } = route.tls!;
    const protocol = passthrough ? ListenerProtocol.TLS : ListenerProtocol.HTTPS;
    const covering = this.serving(protocol, host);
    const hasOwnSecret = (listener: Listener): boolean => listener.secretName === secretName && listener.secretNamespace === route.namespace;
    let listeners = secretName ? covering.filter(hasOwnSecret) : covering;

    const isTaken = covering.some(({ hostname }) => hostname === host);
    if (listeners.length === 0 && (secretName || passthrough) && this.plan.portsForNew && !isTaken) {
      const name = listenerName(protocol, host);
      const listener = { name, protocol, hostname: host, port: this.plan.portsForNew[protocol], secretName, secretNamespace: route.namespace };
      listeners = [this.plan.usesSets && belongsInSet(listener) ? { ...listener, set: { namespace: route.namespace } } : listener];
      this.added.set(name, listeners[0]);
    }
    if (listeners.length === 0) {
      findings.error(secretName
        ? `tls.secretName is "${secretName}", but ${this.plan.targetName} has no listener for "${host}" with that Secret. Declare one in its listeners, or remove secretName to use the platform's certificate.`
        : `${this.plan.targetName} is not known to have a ${passthrough ? 'passthrough listener' : 'certificate'} for "${host}". Declare a listener for it in its listeners${passthrough ? '' : ', or set tls.secretName'}.`);
      return [];
    }

    // Only the most specific listener gets a host's traffic, so a route on any other would get none.
    const first = this.secureByHost.get(host) ?? { listeners, owner };
    this.secureByHost.set(host, first);
    if (first.listeners[0].name !== listeners[0].name) {
      findings.error(`The host "${host}" needs the listener "${listeners[0].name}" here, but "${first.listeners[0].name}" in ${first.owner.node.path}. Give both routes the same tls settings.`);
    }
    return listeners;
  }

  /** The listeners that get a host's traffic: on each port, the most specific one that covers it. */
  private serving(protocol: ListenerProtocol, host: string): Listener[] {
    const specificity = ({ hostname = '' }: Listener): number => (hostname === host ? Infinity : hostname.length);
    const covering = this.plan.declared.filter(({ hostname }) => !hostname || hostname === host || covers(hostname, host));
    return covering.filter((listener) => listener.protocol === protocol
      && !covering.some((other) => other.port === listener.port && specificity(other) > specificity(listener)));
  }

  /** False only where synthesis can tell: labels are on the live Namespace. */
  private admits(listener: Listener, namespace: string | undefined): boolean {
    const { names } = listener.allowedNamespaces ?? this.plan.allowedNamespaces ?? {};
    return !names || !namespace || names.includes(namespace);
  }
}

function covers(wildcard: string, host: string): boolean {
  return wildcard.startsWith('*') && host !== wildcard && host.endsWith(wildcard.slice(1));
}
