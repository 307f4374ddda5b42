import { rewriteFor } from './path-rewrite';
import { backendsOf, SourceBackend, SourceIngress, SourcePath, withoutKeys } from './source-ingress';
import { CONFIG_MAP_ONLY } from '../../../analysis/checks/ingress';
import { isOn, Settings, settingsIn } from '../../../analysis/routers/ingress-settings';
import { nonEmpty, repeated } from '../../../core/collections';
import { ADDRESS_OR_CIDR, HOSTNAME, OBJECT_NAME } from '../../../core/formats';
import { formatTime, parseTime } from '../../../haproxy-cfg/values';
import { REALM } from '../../../routes/read-access';
import { DEFAULT_REDIRECT_CODE, FIELD_NAME, HEADER_VALUE, REDIRECT_CODES } from '../../../routes/read-rule';
import { RouteTls } from '../../../routes/route-props';
import { RouteAccess, RouteRedirect } from '../../../routes/rule-props';
import { HAPROXY_ANNOTATION } from '../../../routes/target';

const MOST_TIMEOUT_MILLIS = 24 * 3_600_000;
const HTTPS_REDIRECT = ['ssl-redirect', 'ssl-redirect-port', 'ssl-redirect-code'];

/** A Service's annotation overrides an Ingress's for these. */
const BACKEND_SETTINGS = ['timeout-server', 'server-ssl', 'server-ca', 'server-proto', 'ssl-passthrough'];

/** The props for one Ingress's annotations. A setting becomes a prop only if that means the same for every path. */
export class CarriedSettings {
  public readonly access?: RouteAccess;
  /** Missing where plain HTTP is served. */
  public readonly httpsRedirect?: RouteTls;

  private readonly own: Settings;
  private readonly carried = new Set<string>();
  private readonly redirect?: RouteRedirect;
  private readonly ruleProps: ((path: SourcePath) => object | undefined)[] = [];

  /** @param config the controller's ConfigMap, which goes on holding for the result */
  constructor(private readonly ingress: SourceIngress, config: Settings) {
    const own = this.own = settingsIn(ingress.annotations);
    const access = {
      allow: this.carry(['allow-list', 'whitelist'], addresses(own['allow-list'] || own.whitelist)),
      deny: this.carry(['deny-list', 'blacklist'], addresses(own['deny-list'] || own.blacklist)),
      basicAuth: this.carry(['auth-type', 'auth-secret', 'auth-realm'], this.basicAuth()),
    };
    this.access = Object.values(access).some(Boolean) ? access : undefined;
    this.httpsRedirect = this.carry(HTTPS_REDIRECT, httpsRedirect({ ...config, ...own }, ingress.tls.length > 0));
    this.redirect = this.carry(['request-redirect', 'request-redirect-code'], redirect(own));
    if (!this.redirect) {
      this.carryChanges();
      this.carryBackendSettings();
    }
  }

  /** The annotations that no prop stands for, without those that have no effect on an Ingress. */
  public annotations(hasTls: boolean): Record<string, string> {
    return withoutKeys(this.ingress.annotations, (key) => {
      const name = key.replace(HAPROXY_ANNOTATION, '');
      return HAPROXY_ANNOTATION.test(key) && (this.carried.has(name) || CONFIG_MAP_ONLY.test(name) || (hasTls && HTTPS_REDIRECT.includes(name)));
    });
  }

  public isPassthrough(backend: SourceBackend): boolean {
    return isOn(this.valueFor(backend, 'ssl-passthrough'));
  }

  /** All of a rule but its match. */
  public actionFor(path: SourcePath): object {
    const { backend } = path;
    if (this.redirect) {
      return { redirect: this.redirect };
    }
    const props = Object.assign({}, ...this.ruleProps.map((propsOf) => propsOf(path)));
    const rewrite = nonEmpty({ ...props.rewrite, ...this.carried.has('set-host') && { host: this.own['set-host']!.trim() } });
    const { tls, http2, ...rest } = props;
    return { ...rest, rewrite, backends: [{ service: backend.service, port: backend.port, tls, http2 }] };
  }

  private carry<T>(names: string[], value: T | undefined): T | undefined {
    names.filter(() => value !== undefined).forEach((name) => this.carried.add(name));
    return value;
  }

  /** @param propsOf gives `undefined` for a path whose setting has no prop */
  private carryForAll(names: string[], propsOf: (path: SourcePath) => object | undefined): void {
    this.ruleProps.push(...this.carry(names, this.ingress.paths.every(propsOf) ? [propsOf] : undefined) ?? []);
  }

  private carryChanges(): void {
    const { own } = this;
    this.carry(['set-host'], HOSTNAME.accepts(own['set-host']?.trim() ?? '') || undefined);
    this.carryForAll(['path-rewrite'], (path) => {
      const rewrite = own['path-rewrite'] ? rewriteFor(own['path-rewrite'], path) : undefined;
      return rewrite && { rewrite };
    });
    for (const side of ['request', 'response']) {
      const set = headers(own[`${side}-set-header`]);
      this.carryForAll([`${side}-set-header`], () => set && { [`${side}Headers`]: { overwrite: set } });
    }
  }

  private carryBackendSettings(): void {
    this.carry(['ssl-passthrough'], true);
    this.carryForAll(['timeout-server'], ({ backend }) => {
      const text = this.valueFor(backend, 'timeout-server');
      const millis = parseTime(text?.trim());
      return text === undefined ? {} : millis && millis <= MOST_TIMEOUT_MILLIS ? { timeouts: { backend: formatTime(millis) } } : undefined;
    });
    this.carryForAll(['server-proto'], ({ backend }) => {
      const protocol = this.valueFor(backend, 'server-proto');
      return protocol === undefined ? {} : protocol === 'h2' ? { http2: true } : undefined;
    });
    this.carryForAll(['server-ssl', 'server-ca'], ({ backend }) => {
      const ca = this.valueFor(backend, 'server-ca');
      if (!ca) {
        return isOn(this.valueFor(backend, 'server-ssl')) ? { tls: { insecureSkipVerify: true } } : {};
      }
      const caSecretName = ca.includes('/') ? this.localSecret(ca) : undefined;
      return caSecretName ? { tls: { caSecretName } } : undefined;
    });
    // A route writes it beside each of those props.
    const isSet = (name: string): boolean => this.carried.has(name)
      && backendsOf(this.ingress).some((backend) => (this.valueFor(backend, name) ?? 'false') !== 'false');
    this.carry(['standalone-backend'], BACKEND_SETTINGS.some(isSet) || undefined);
  }

  private valueFor({ settings }: SourceBackend, name: string): string | undefined {
    return settings[name] ?? this.own[name];
  }

  private basicAuth(): RouteAccess['basicAuth'] {
    const { 'auth-type': type, 'auth-secret': secret = '', 'auth-realm': realm } = this.own;
    const secretName = this.localSecret(secret);
    return type === 'basic-auth' && secretName && (realm === undefined || REALM.accepts(realm)) ? { secretName, realm } : undefined;
  }

  /** The name in a reference to a Secret, if that is in the Ingress's own namespace. */
  private localSecret(reference: string): string | undefined {
    const { namespace } = this.ingress.manifest.object.metadata;
    const name = namespace && reference.startsWith(`${namespace}/`) ? reference.slice(namespace.length + 1) : reference;
    return OBJECT_NAME.accepts(name) ? name : undefined;
  }
}

function addresses(text: string | undefined): string[] | undefined {
  const list = text?.split(',').map((entry) => entry.trim());
  return list?.every(ADDRESS_OR_CIDR.accepts) ? list : undefined;
}

/** What neither the Ingress nor the files' ConfigMap says is left open, since the cluster's ConfigMap may say it. */
function httpsRedirect(settings: Settings, hasTls: boolean): RouteTls | undefined {
  const [isAskedFor, port, code] = HTTPS_REDIRECT.map((name) => settings[name] || undefined);
  if (isAskedFor ? !isOn(isAskedFor) : !hasTls) {
    return undefined;
  }
  const numberOf = (text: string | undefined): number | undefined => (text === undefined ? undefined : Number(text));
  return isAskedFor && port && code
    ? { httpsRedirectCode: Number(code) === DEFAULT_REDIRECT_CODE ? undefined : Number(code), httpsRedirectPort: port === '443' ? undefined : Number(port) }
    : { httpsRedirect: isAskedFor ? true : undefined, httpsRedirectCode: numberOf(code), httpsRedirectPort: numberOf(port), inheritRedirect: true };
}

function redirect({ 'request-redirect': target = '', 'request-redirect-code': code }: Settings): RouteRedirect | undefined {
  const [, scheme = 'http', host = '', port] = /^(?:(https?):\/\/)?([^:/]+)(?::([0-9]+))?$/.exec(target) ?? [];
  return HOSTNAME.accepts(host) && (code === undefined || REDIRECT_CODES.includes(Number(code)))
    ? { scheme, host, port: port ? Number(port) : undefined, statusCode: code ? Number(code) : undefined } : undefined;
}

/** Only plain text: HAProxy reads anything with a quote, a backslash, `%`, `$` or `#` in its own way. */
function headers(text: string | undefined): Record<string, string> | undefined {
  const entries = (text ?? '').split('\n').map((line) => line.trim()).filter(Boolean).map((line) => {
    const [, name = '', quoted, bare] = /^(\S+) +(?:"([^"'\\%$#]+)"|([^"'\\%$#\s]+))$/.exec(line) ?? [];
    return [name, quoted ?? bare ?? ''];
  });
  const isPlain = entries.every(([name, value]) => FIELD_NAME.accepts(name) && HEADER_VALUE.accepts(value));
  return isPlain && repeated(['host', ...entries.map(([name]) => name.toLowerCase())]).length === 0 ? nonEmpty(Object.fromEntries(entries)) : undefined;
}
