import { Command } from 'commander';
import { EXIT_NOT_PROVEN, printJson, textIn } from './options';
import { loadRouting, viaOption, withRoutingOptions } from './routing-options';
import type { ConcreteRequest } from '../analysis/concrete-request';
import type { Dialect, Part } from '../analysis/routers/router';
import type { RoutingOptions } from '../analysis/routing';
import { IP_ADDRESS, textFormat } from '../core/formats';
import { UserError } from '../core/user-error';

const METHOD = textFormat(/^[A-Za-z-]+$/, 32, 'a method, such as POST');
const HEADER = textFormat(/^[\w-]+:/, 8192, "a header, such as 'x-canary: always'");

interface Options extends RoutingOptions {
  readonly method: string;
  readonly header?: string[];
  readonly source?: string;
  readonly address?: string;
  readonly via?: Dialect;
  readonly json?: boolean;
}

export function explainCommand(): Command {
  return withRoutingOptions(new Command('explain')
    .description('show where one request goes, rule by rule')
    .argument('<url>', 'such as https://shop.example.com/api')
    .argument('<path...>', 'manifests or a haproxy.cfg: files, folders or - for standard input')
    .option('-X, --method <method>', 'the method', textIn(METHOD), 'GET')
    .option('-H, --header <header>', 'a header; repeat it for more', (value, earlier: string[] = []) => [...earlier, textIn(HEADER)(value)])
    .option('--source <ip>', "the client's address (default: 203.0.113.1)", textIn(IP_ADDRESS))
    .option('--address <ip>', 'the address that it connects to, where a config binds several (default: the first)', textIn(IP_ADDRESS))
    .addOption(viaOption('--via', 'which router gets the request, where the files have several kinds')))
    .option('--json', 'print JSON')
    .action(run);
}

async function run(url: string, paths: string[], options: Options): Promise<void> {
  const [{ chooseRouters }, { explain }] = await Promise.all([import('../analysis/routing.js'), import('../analysis/explain.js')]);
  const request = readRequest(url, options);
  const all = chooseRouters(await loadRouting(paths, options), paths, options.via).map((router) => explain(router, request));
  const [chosen, ...others] = [...all.filter(({ action }) => action !== 'not-found'), ...all.filter(({ action }) => action === 'not-found').slice(0, 1)];

  for (const { via, router, outcome } of others.filter(({ action }) => action !== 'not-found')) {
    console.error(`The ${via} "${router}" takes it too: ${outcome}.${via === chosen.via ? '' : ' Choose with --via.'}`);
  }
  if (options.json) {
    printJson(chosen);
  } else {
    console.log([
      `Via the ${chosen.via} "${chosen.router}":`,
      ...chosen.steps.map(({ source, step }) => `  ${source}: ${step}`),
      ...chosen.doubts.map(({ source, reason }) => `  ${source}: not decided: ${reason}`),
      `${chosen.doubts.length > 0 ? 'Unknown. If none of those applies' : 'Result'}: ${chosen.outcome}`,
    ].join('\n'));
  }
  process.exitCode = chosen.action === 'unknown' ? EXIT_NOT_PROVEN : 0;
}

function readRequest(text: string, { method, header = [], source, address }: Options): ConcreteRequest {
  // Not from the URL class, which would tidy the host and the path. Routers get them as they are sent.
  const [, scheme, host, path] = /^(https?):\/\/([^/?#@\s]+)([^?#\s]*)/i.exec(text) ?? [];
  if (!scheme || !URL.canParse(text)) {
    throw new UserError(`"${text}" is not an http or https URL. Use one such as https://shop.example.com/api.`);
  }
  const { port, searchParams } = new URL(text);
  const tls = scheme.toLowerCase() === 'https';
  const headers = header.map((line): [Part, string] => {
    const name = line.split(':', 1)[0].toLowerCase();
    return [name === 'host' ? name : `header:${name}`, line.slice(name.length + 1).trim()];
  });
  return {
    address,
    tls,
    port: Number(port || (tls ? 443 : 80)),
    parts: new Map<Part, string>([
      ['sni', host.replace(/:[0-9]*$/, '')], ['host', host], ['path', path || '/'], ['method', method.toUpperCase()],
      ...source ? [['source', source] as [Part, string]] : [],
      ...[...searchParams].map(([name, value]): [Part, string] => [`query:${name}`, value]),
      ...headers,
    ]),
  };
}
