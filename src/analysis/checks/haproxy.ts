import { error, Finding, rivals, warning } from './finding';
import { sortedUnique } from '../../core/collections';
import { begins, Directive, globalDirectives, Section } from '../../haproxy-cfg/parse';
import { linksOf } from '../graph';
import { conditionStart } from '../haproxy/conditions';
import { HaproxyRouter } from '../haproxy/router';
import { wildcardOf } from '../routers/ingress';
import { Source } from '../routers/router';

const HELLO_SNI = /^req[._]ssl_sni\b/;

/** Faults that `haproxy -c` lets through. */
export function checkConfig(router: HaproxyRouter): Finding[] {
  const { config, sourceOf } = router.source;
  const at = ({ line }: Directive): Source => () => sourceOf(line);
  const frontends = [...new Set(router.ports.map(({ section }) => section))];
  const global = config.sections.find(({ keyword }) => keyword === 'global') ?? config.sections[0];
  const servers = config.sections.flatMap(({ directives }) => directives.filter(({ words }) => /^(?:default-)?server/.test(words[0])));

  return [
    ...global && globalDirectives(config, 'maxconn').length === 0
      ? [warning('no-maxconn', at(global.header), 'There is no global maxconn, so HAProxy sizes itself by the limit on open files, which in a container can exhaust its memory. Set one.')] : [],
    ...rivals(router.ports.filter(({ directive }) => !directive.conditional), ({ host, firstPort }) => `${host.replace(/^(?:\*|0\.0\.0\.0)$/, '')} ${firstPort}`)
      .filter(([port, first]) => port.section !== first.section)
      .map(([port, first]) => error('port-conflict', at(port.directive), `Port ${port.firstPort} is also bound by "${first.section.name}", and the kernel shares connections between the two. Keep one.`)),
    ...frontends.flatMap((section) => [...sniFindings(section, router, at), ...deadRules(section, at)]),
    ...router.ports.filter(({ section, host, loopback }) => !loopback && /^(?:|\*|0\.0\.0\.0|\[?::\]?)$/.test(host) && hasOpenStats(section))
      .map(({ directive, firstPort }) => warning('exposed-admin-port', at(directive), `Port ${firstPort} serves the stats page on every address, with no password. Bind it to a private address, or add "stats auth".`)),
    ...globalDirectives(config, 'stats').filter(({ words }) => words[1] === 'socket' && /^(?:ipv[46]@)?(?!127\.|localhost|\[?::1\]?:)[^/@]*:[0-9]+$/.test(words[2] ?? ''))
      .map((directive) => error('exposed-admin-port', at(directive), 'The Runtime API, which asks for no password, listens on the network. Use a Unix socket.')),
    ...reuseFindings(router, at),
    ...servers.filter(({ words }) => words.join(' ').includes(' verify none'))
      .map((directive) => warning('unverified-backend', at(directive), '"verify none" accepts any certificate from the backend. Name its CA with ca-file.')),
  ];
}

function sniFindings(section: Section, router: HaproxyRouter, at: (directive: Directive) => Source): Finding[] {
  const readers = section.directives.filter(({ words }) => words.some((word) => HELLO_SNI.test(word)));
  const hasDelay = [section, section.defaults].some((one) => one?.directives.some((line) => begins(line, 'tcp-request', 'inspect-delay')));
  if (section.directives.filter((line) => begins(line, 'bind')).every(({ words }) => words.includes('ssl'))) {
    return readers.map((directive) => error('dead-rule', at(directive), 'req.ssl_sni never matches here, because the bind line has decrypted the connection. Use ssl_fc_sni.'));
  }
  const waits = hasDelay && router.proxyOf(section).contentRules.length > 0;
  return [
    ...readers.length > 0 && !waits ? [error('sni-race', at(readers[0]), 'Nothing waits for the ClientHello, so one that is split over packets misses this rule. Add "tcp-request inspect-delay 5s" and "tcp-request content accept if { req.ssl_hello_type 1 }".')] : [],
    ...readers.flatMap((directive) => directive.words.filter((word) => /^[\w.-]+:[0-9]+$/.test(word) && word.includes('.'))
      .map((word) => error('dead-rule', at(directive), `"${word}" never matches, because an SNI has no port. Remove the port.`))),
  ];
}

/** A browser sends all the names of a wildcard certificate over one HTTP/2 connection, whatever its SNI was. */
function reuseFindings(router: HaproxyRouter, at: (directive: Directive) => Source): Finding[] {
  const { config } = router.source;
  const offersHttp2 = ({ words }: Directive): boolean => words.includes('ssl') && (!words.includes('alpn') || words.some((word) => /\bh2\b/.test(word)));
  const bind = router.ports.find(({ directive, section }) => offersHttp2(directive) && router.proxyOf(section).isHttp);
  if (!bind || config.lines.some((line) => /^[^#]*\b421\b/.test(line))) {
    return [];
  }
  const links = linksOf(router);
  const decrypted = new Set(links.filter(({ passthrough }) => !passthrough).map(({ host }) => wildcardOf(host)));
  const beside = sortedUnique(links.filter(({ passthrough, host }) => passthrough && host !== '*' && decrypted.has(wildcardOf(host))).map(({ host }) => host));
  return [
    ...beside.length > 0 ? [warning('http2-reuse', at(bind.directive), `If a wildcard certificate here covers the passthrough hosts ${beside.join(', ')}, a browser may send their requests on another host's connection. Answer 421 for them.`)] : [],
    ...bind.section.directives.filter(({ words }) => /^(?:acl|use_backend)$/.test(words[0]) && words.some((word) => word.startsWith('ssl_fc_sni')))
      .map((directive) => warning('http2-reuse', at(directive), 'This routes by SNI, but a browser may send the requests of several hosts on one connection. Route by Host.')),
  ];
}

function deadRules({ directives }: Section, at: (directive: Directive) => Source): Finding[] {
  const switches = directives.filter((line) => begins(line, 'use_backend') && !line.conditional);
  const conditionOf = (line: Directive): string => line.words.slice(conditionStart(line)).join(' ');
  const final = switches.find((line) => !conditionOf(line));
  const shadowed = new Map([
    ...rivals(switches, conditionOf),
    ...switches.filter(({ line }) => final && line > final.line).map((line): [Directive, Directive] => [line, final!]),
  ]);
  return [...shadowed].map(([line, first]) => error('dead-rule', at(line), `This rule never applies, because line ${first.line} takes its requests first. Remove one, or change their order.`));
}

function hasOpenStats({ directives }: Section): boolean {
  const guards = ({ words }: Directive): boolean => /^(?:stats (?:auth|http-request)|(?:http|tcp)-request .*\b(?:auth|deny|reject)\b)/.test(words.join(' '));
  return directives.some((line) => begins(line, 'stats')) && !directives.some(guards);
}
