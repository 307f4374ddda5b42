import { AddressList, addressList } from './addresses';
import { literalText, replacePath } from './path-rewrite';
import { Doubt, headerChange, Outcome, Request, Source, withoutPort } from './router';
import { HAPROXY_ANNOTATION } from '../../routes/target';

/** The controller's settings, by name with no prefix. */
export type Settings = Record<string, string | undefined>;

/** Settings that can change what happens to a request, and that the model does not follow. */
const NOT_MODELLED = [
  'backend-config-snippet', 'frontend-config-snippet', 'route-acl', 'rate-limit-requests', 'cors-enable', 'src-ip-header', 'cr-backend',
  'cr-frontend-http', 'cr-frontend-https', 'client-ca',
];
const HARMLESS_SNIPPET = /^(?:\s*(?:option (?:idle-close-on-response|httplog|forwardfor)|timeout \S+ \S+|#.*)?\s*(?:\n|$))*$/;

export function settingsIn(annotations: unknown): Settings {
  return Object.fromEntries(Object.entries(annotations ?? {}).filter(([key]) => HAPROXY_ANNOTATION.test(key))
    .map(([key, value]) => [key.replace(HAPROXY_ANNOTATION, ''), String(value)]));
}

export function isOn(value: string | undefined): boolean {
  return /^(?:true|t|1|on|enabled)$/i.test(value ?? '');
}

/** The rules that one Ingress's settings, or the ConfigMap's, put before a backend. They run in the controller's order. */
export class IngressRules {
  public readonly doubts: Doubt[];

  private readonly allow?: AddressList;
  private readonly deny?: AddressList;

  constructor(private readonly settings: Settings, private readonly hasTls: boolean, private readonly source: Source) {
    const isModelled = (name: string): boolean =>
      !settings[name] || settings[name] === 'false' || (name.endsWith('snippet') && settings[name].length < 1000 && HARMLESS_SNIPPET.test(settings[name]));
    this.doubts = NOT_MODELLED.filter((name) => !isModelled(name)).map((name) => ({ source, reason: `the setting "${name}" is not modelled` }));
    [this.allow, this.deny] = [['allow-list', 'whitelist'], ['deny-list', 'blacklist']].map(([name, older]) => {
      const value = settings[name] || settings[older];
      const list = value ? addressList(value.split(',').map((entry) => entry.trim()).filter(Boolean)) : undefined;
      this.doubts.push(...value && !list ? [{ source, reason: `the addresses of "${name}" are not in the files` }] : []);
      return list;
    });
  }

  public denies(request: Request): boolean {
    return Boolean(this.deny?.has(request) || (this.allow && !this.allow.has(request)));
  }

  public get auth(): string | undefined {
    return this.settings['auth-type'] ? this.settings['auth-secret']?.split('/').at(-1) ?? 'nobody' : undefined;
  }

  public redirect(request: Request): Outcome | undefined {
    const { settings, source } = this;
    const to = (origin: string, code = '302'): Outcome =>
      ({ action: 'redirect', status: Number(code), location: origin + request.read('path') + request.search(), source });
    if (!request.tls && (settings['ssl-redirect'] ? isOn(settings['ssl-redirect']) : this.hasTls)) {
      return to(`https://${withoutPort(request.read('host')!)}:${settings['ssl-redirect-port'] ?? 8443}`, settings['ssl-redirect-code']);
    }
    const target = settings['request-redirect'];
    return target ? to(/^https?:\/\//.test(target) ? target : `http://${target}`, settings['request-redirect-code']) : undefined;
  }

  public changes(request: Request, doubts: Doubt[]): Pick<Outcome, 'forwardedPath' | 'headers'> {
    const linesOf = (name: string): string[] => this.settings[name]?.split('\n').map((line) => line.trim()).filter(Boolean) ?? [];
    let path = request.read('path')!;
    for (const words of linesOf('path-rewrite').map((line) => line.split(/\s+/))) {
      const rewritten = replacePath(request, path, words.length > 1 ? words[0] : '(.*)', words.at(-1)!);
      doubts.push(...rewritten === undefined ? [{ source: this.source, reason: `"path-rewrite" has the regular expression ${words[0]}` }] : []);
      path = rewritten ?? path;
    }
    const headers = (['request', 'response'] as const).flatMap((side) => linesOf(`${side}-set-header`)
      .flatMap((line) => headerChange(side, 'set', line.split(' ', 1)[0], literalText(line.replace(/^\S+ */, '').replace(/^"(.*)"$/, '$1')))));
    return { forwardedPath: path, headers: [...headers, ...linesOf('set-host').flatMap((host) => headerChange('request', 'set', 'host', host))] };
  }
}
