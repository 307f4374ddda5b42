import { spawn } from 'child_process';
import { once } from 'events';
import { join } from 'path';
import * as fc from 'fast-check';
import { HaproxySeries } from '../../src';
import { checkRouting } from '../../src/analysis/checks/check';
import { asRequest } from '../../src/analysis/concrete-request';
import { explain } from '../../src/analysis/explain';
import { readRouting } from '../../src/analysis/routing';
import { anyConfigLines, anyParts, BACKENDS, configOf, fileWith, HOSTS_MAP, requestFor, routerOf } from '../support/analysis';
import { temporaryDirectory, writeFiles } from '../support/files';
import { describeWithHaproxy } from '../support/haproxy';
import { eventually, freePorts, request } from '../support/http';
import { echo } from '../support/servers';

describeWithHaproxy('the model of haproxy.cfg', (haproxy) => {
  test('agrees with HAProxy on random configs and requests', async () => {
    const serverPorts = await Promise.all(BACKENDS.map(async (name) => (await echo(name)).port));
    const folder = temporaryDirectory();
    const actions = new Set<string>();

    await fc.assert(fc.asyncProperty(anyConfigLines, fc.array(anyParts, { minLength: 40, maxLength: 40 }), async (lines, requests) => {
      const [port] = await freePorts(1);
      writeFiles(folder, { 'haproxy.cfg': configOf(lines, port, serverPorts), 'hosts.map': HOSTS_MAP });
      const [router] = readRouting([folder]).routers;
      const real = spawn(haproxy.path, ['-db', '-f', join(folder, 'haproxy.cfg')], { stdio: 'ignore' });
      try {
        await eventually(() => request({ port }), 10);
        for (const parts of requests) {
          const model = router.route(asRequest({ ...requestFor(`http://host:${port}`, parts), address: '127.0.0.1' }));
          const { status, body, headers } = await request({
            port,
            localAddress: parts.source,
            method: parts.method,
            path: parts.path + (parts['query:p'] ? `?p=${parts['query:p']}` : ''),
            headers: { host: parts.host, ...parts['header:x-a'] && { 'x-a': parts['header:x-a'] } },
          });
          const { server, url } = status === 200 ? JSON.parse(body) : {} as any;
          expect([parts, model.doubts, model.status ?? 200, model.backends?.[0].name, model.forwardedPath, model.location])
            .toEqual([parts, [], status, server, url?.split('?')[0], headers.location]);
          actions.add(model.action);
        }
      } finally {
        real.kill('SIGKILL');
        await once(real, 'close');
      }
    }), { seed: 1, numRuns: 40, endOnFailure: true });
    expect([...actions].sort()).toEqual(['deny', 'forward', 'not-found', 'redirect']);
  }, 120_000);
}, HaproxySeries.of('2.8'));

test('a rule that cannot be decided casts doubt only on the requests that it can touch', () => {
  const router = routerOf('a.cfg', configOf(['use_backend green if { hdr(host) a.example.com } { path_reg ^/v[0-9] }', 'default_backend red']));
  expect(['a', 'b'].map((name) => router.route(asRequest(requestFor(`http://${name}.example.com/`))).doubts!.length)).toEqual([1, 0]);
});

test('no damage to a config makes the analysis throw', () => {
  const anyWord = fc.constantFrom('', '{', '}', '!', '||', 'if', '-m', '-f', '-i', '%[', '%[var(', ')', '"', "'", '\\', '\n', '\n.if x\n', '\nbackend\n', '\n bind\n', '\n server\n', ',', ':');
  const damaged = fc.tuple(anyConfigLines, fc.array(fc.tuple(fc.nat(), anyWord), { minLength: 1, maxLength: 6 })).map(([lines, edits]) => {
    const words = configOf(lines).split(' ');
    edits.forEach(([index, word]) => words[index % words.length] = word);
    return words.join(' ');
  });
  const requests = fc.sample(anyParts, { seed: 1, numRuns: 15 });
  fc.assert(fc.property(damaged, (text) => {
    const routing = readRouting([fileWith('a.cfg', text)]);
    const [router] = routing.routers;
    const actions = requests.map((parts) => explain(router, requestFor('http://host', parts)).action);
    expect([actions.length, Array.isArray(checkRouting(routing))]).toEqual([requests.length, true]);
  }), { seed: 1, numRuns: 1000 });
});
