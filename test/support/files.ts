import { execFileSync } from 'child_process';
import { mkdtempSync, readFileSync, rmSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';

export const PROJECT = join(__dirname, '..', '..');

const directories: string[] = [];
afterAll(() => directories.forEach((directory) => rmSync(directory, { recursive: true, force: true })));

export function temporaryDirectory() {
  directories.push(mkdtempSync(join(tmpdir(), 'cdk8s-haproxy-')));
  return directories.at(-1)!;
}

/** A self-signed certificate. Its common name tells a test which one a server has presented. */
export function certificate(commonName: string, host = 'localhost') {
  const cwd = temporaryDirectory();
  execFileSync('openssl', [
    'req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '2', '-subj', `/CN=${commonName}`,
    '-addext', `subjectAltName=DNS:${host}`, '-keyout', 'key', '-out', 'cert',
  ], { cwd, stdio: 'ignore' });
  return { cert: readFileSync(join(cwd, 'cert'), 'utf8'), key: readFileSync(join(cwd, 'key'), 'utf8') };
}
