import { begins, Directive, HaproxyConfig, Section } from './parse';
import { socketPath } from './values';

interface Declared {
  readonly section: Section;
  readonly directive: Directive;
}

export interface PortListener extends Declared {
  readonly protocol: 'TCP' | 'UDP';
  readonly firstPort: number;
  readonly lastPort: number;
  readonly loopback: boolean;
}

export interface SocketListener extends Declared {
  readonly path: string;
}

/** Everything that a config listens on. */
export interface Listeners {
  readonly ports: PortListener[];
  readonly sockets: SocketListener[];
  /** Whether the environment decides some listener's port, so that `ports` may be incomplete. */
  readonly incomplete: boolean;
}

export function findListeners(config: HaproxyConfig): Listeners {
  const ports: PortListener[] = [];
  const sockets: SocketListener[] = [];
  let incomplete = false;

  for (const section of config.sections) {
    for (const directive of section.directives) {
      for (const address of addressesOf(directive)) {
        const path = socketPath(address);
        const [, family = '', host, first, last = first] = /^(?:([a-z0-9+]+)@)?(.*):([0-9]+)(?:-([0-9]+))?$/.exec(address) ?? [];
        if (path) {
          sockets.push({ section, directive, path });
        } else if (first && !family.startsWith('abns')) {
          ports.push({
            section,
            directive,
            protocol: begins(directive, 'dgram-bind') || /^(quic|udp|dgram)/.test(family) ? 'UDP' : 'TCP',
            firstPort: Number(first),
            lastPort: Number(last),
            loopback: /^(127\.|localhost$|\[?::1\]?$)/.test(host),
          });
        } else {
          incomplete ||= directive.usesEnvironment;
        }
      }
    }
  }
  return { ports, sockets, incomplete };
}

export function listenersOn(listeners: Listeners, port: number, protocol: string): PortListener[] {
  return listeners.ports.filter((listener) => listener.protocol === protocol && listener.firstPort <= port && port <= listener.lastPort);
}

function addressesOf(directive: Directive): string[] {
  if (begins(directive, 'bind') || begins(directive, 'dgram-bind')) {
    return directive.words[1]?.split(',') ?? [];
  }
  return begins(directive, 'stats', 'socket') ? directive.words[2]?.split(',') ?? [] : [];
}
