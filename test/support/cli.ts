import { spawn } from 'child_process';
import { once } from 'events';
import { join } from 'path';
import { text } from 'stream/consumers';
import { PROJECT } from './files';

export const CLI = join(PROJECT, 'lib/cli/main.js');

/** Runs the built command line. Not synchronously, since the test's own servers must go on answering. */
export async function cli(args: string[], { stdin = '', nodeArgs = [] as string[], env = {} } = {}) {
  const child = spawn(process.execPath, [...nodeArgs, CLI, ...args], { env: { ...process.env, ...env } });
  child.stdin.on('error', () => {}).end(stdin);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  expect(stderr).not.toMatch(/^\s+at /m);
  return { status: status as number | null, stdout, stderr };
}
