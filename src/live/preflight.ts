import { spawnSync } from 'child_process';
import { once } from 'events';
import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { createServer } from 'net';
import { tmpdir } from 'os';
import { join } from 'path';
import { EdgeFiles, textOf } from './edge-files';
import { redact } from './show-changes';
import { UserError } from '../core/user-error';
import { findListeners, listenersOn } from '../haproxy-cfg/listeners';
import { CONFIG_FILE, parseConfig } from '../haproxy-cfg/parse';

/**
 * What `haproxy -c` has against the files.
 *
 * @param configArguments gives all the configs that HAProxy loads, from the path of the one to check
 */
export function checkConfig(binary: string, files: EdgeFiles, configArguments: (config: string) => string[]): string[] {
  const folder = mkdtempSync(join(tmpdir(), 'cdk8s-haproxy-'));
  try {
    files.forEach((bytes, name) => writeFileSync(join(folder, name), bytes));
    const args = ['-c', ...configArguments(join(folder, CONFIG_FILE)).flatMap((file) => ['-f', file])];
    const { status, stderr, error } = spawnSync(binary, args, { encoding: 'utf8', maxBuffer: 2 ** 26 });
    if (error) {
      throw new UserError(`Cannot run "${binary}": ${(error as NodeJS.ErrnoException).code}. Name the HAProxy binary with --haproxy.`);
    }
    return status === 0 ? [] : ['haproxy -c refuses the new config.', ...alertsIn(stderr.replaceAll(`${folder}/`, '').split('\n'))];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function alertsIn(lines: string[]): string[] {
  return lines.filter((line) => line.startsWith('[ALERT]')).map((line) => redact(line.replace(/^[^:]*: (?:config : )?/, '')));
}

/** `haproxy -c` binds nothing, and a reload that cannot bind stops the old worker from accepting while it keeps trying. */
export async function checkNewPorts(before: EdgeFiles, after: EdgeFiles): Promise<string[]> {
  const [old, next] = [before, after].map((files) => findListeners(parseConfig(textOf(files, CONFIG_FILE))));
  const problems: string[] = [];
  for (const { host, firstPort, directive } of next.ports.filter(({ protocol }) => protocol === 'TCP')) {
    const holders = listenersOn(old, firstPort, 'TCP');
    if (!holders.some((holder) => holder.host === host)) {
      // Where HAProxy has the port already, only the address is in question.
      const server = createServer().listen(holders.length > 0 ? 0 : firstPort, host.replace(/[[\]*]/g, '') || '0.0.0.0');
      const code = await once(server, 'listening').then(() => undefined, (error) => error.code);
      const fault = { EADDRINUSE: 'another program listens there', EADDRNOTAVAIL: 'this machine does not have that address' }[code as string];
      problems.push(...fault ? [`${CONFIG_FILE}:${directive.line} binds ${host}:${firstPort}, and ${fault}.`] : []);
      await new Promise((resolve) => server.close(resolve));
    }
  }
  return problems;
}
