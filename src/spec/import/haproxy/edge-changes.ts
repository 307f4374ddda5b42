import { Ledger } from './ledger';
import { Original } from './original';
import { Web } from './web';
import { says, titleOf } from './words';
import { globalDirectives, Section } from '../../../haproxy-cfg/parse';

/** What an edge does that the config did not, beyond any one line. */
export function noteChanges(original: Original, web: Web | undefined, translated: Set<Section>, ledger: Ledger): void {
  const { config } = original;
  const global = (config.sections.find(({ keyword }) => keyword === 'global') ?? config.sections[0]).header;
  const added = [
    ...globalDirectives(config, 'maxconn').length > 0 ? [] : ['maxconn 8000'],
    ...globalDirectives(config, 'hard-stop-after').length > 0 ? [] : ['hard-stop-after 1h, which ends connections an hour after a reload'],
    ...globalDirectives(config, 'log').some((line) => says(line, /^log \/dev\/log local0$/)) ? [] : ['a log to /dev/log'],
  ];
  if (added.length > 0) {
    ledger.remark(global, 'edge-defaults', `The edge adds to global: ${added.join('; ')}.`);
  }
  const [first] = translated;
  if (first) {
    ledger.remark(first.header, 'edge-defaults', `Where ${titleOf(first)} and the other sections that became props set no timeout, the edge's hold, such as 1h for a silent WebSocket. Their frontends and servers get new names in logs and stats.`);
  }
  const [decrypted, passed] = [false, true].map((isPassthrough) => web?.routes.filter((route) => Boolean(route.isPassthrough) === isPassthrough) ?? []);
  const remarks: [unknown, string, string][] = [
    [decrypted.length, 'host-normalized', 'A route takes its hosts with any port, capitals or final dot. Such spellings that went elsewhere now go to the route.'],
    [decrypted.some(({ rules }) => rules.some(({ path }) => path)), 'path-checked', 'On a host with path rules, the edge answers 400 to a path that a backend could read as another, such as "/x/../admin".'],
    [web?.http ?? web?.certificates.length, 'forwarded-headers', 'The edge removes Forwarded, X-Real-IP and X-Forwarded-* from requests, and sets X-Forwarded-For and X-Forwarded-Proto. Behind another proxy, backends see the address of that proxy.'],
    [passed.length && web?.certificates.length, 'http2-reuse', "A request for a passthrough host that arrives on another host's connection now gets 421."],
    [web?.https, 'edge-defaults', "The edge's TLS port takes half of maxConnections, because a decrypted client needs two connections. Raise it if you need more."],
  ];
  remarks.filter(([applies]) => applies).forEach(([, rule, message]) => ledger.remark(first.header, rule, message));

  const keptBackends = config.sections.filter((section) => section.keyword === 'backend' && !translated.has(section) && original.isHttp(section));
  for (const line of web?.http ?? web?.certificates.length ? keptBackends.flatMap((section) => original.setting(section, 'option', 'forwardfor') ?? []) : []) {
    ledger.remark(line, 'forwarded-headers', "This line still holds for kept backends. What reaches them through the edge has the client's address in X-Forwarded-For twice.");
  }
}
