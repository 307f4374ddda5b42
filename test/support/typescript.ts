import { execFileSync, spawnSync } from 'child_process';
import { mkdirSync, symlinkSync } from 'fs';
import { join } from 'path';
import { PROJECT, temporaryDirectory, writeFiles } from './files';
import { filesIn } from './spec';

/** Compiles cdk8s apps strictly, as a user's project would, and runs each. It gives the files that they write. */
export function runApps(apps: Record<string, string>): Record<string, Record<string, string>> {
  const cwd = writeFiles(temporaryDirectory(), Object.fromEntries(Object.entries(apps).map(([name, code]) => [`${name}.ts`, code])));
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(PROJECT, join(cwd, 'node_modules/cdk8s-haproxy'));
  ['cdk8s', 'cdk8s-plus-30'].forEach((name) => symlinkSync(join(PROJECT, 'node_modules', name), join(cwd, 'node_modules', name)));
  const flags = ['--strict', '--noUnusedLocals', '--skipLibCheck', '--module', 'nodenext'];
  const compiled = spawnSync(join(PROJECT, 'node_modules/.bin/tsc'), [...flags, ...Object.keys(apps).map((name) => `${name}.ts`)], { cwd, encoding: 'utf8' });
  expect(compiled).toMatchObject({ stdout: '', status: 0 });
  return Object.fromEntries(Object.keys(apps).map((name) => {
    execFileSync(process.execPath, [`${name}.js`], { cwd, env: { ...process.env, CDK8S_OUTDIR: name }, stdio: 'pipe' });
    return [name, filesIn(join(cwd, name))];
  }));
}
