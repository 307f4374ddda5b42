import * as fs from 'fs';
import { join } from 'path';
import * as cdk8s from 'cdk8s';
import { ServiceType } from 'cdk8s-plus-30';
import * as library from '../src';
import { PROJECT } from './support/files';
import { synth } from './support/synth';

const pages = ['README.md', ...fs.readdirSync(join(PROJECT, 'docs')).filter((page) => page !== 'api.md').map((page) => `docs/${page}`)];
const snippets = pages.flatMap((page) =>
  [...fs.readFileSync(join(PROJECT, page), 'utf8').matchAll(/^```ts\r?\n(.*?)^```/gms)].map(([, code], index) => [page, index + 1, code] as const));

test.each(snippets)('%s: snippet %i synthesizes with no warning', (_, __, code) => {
  const readFileSync = (file: string) => fs.readFileSync(join(PROJECT, 'examples', 'hello', file), 'utf8');
  const { warnings } = synth((chart) => {
    const scope = { ...cdk8s, ...library, ServiceType, readFileSync, chart };
    const names = Object.keys(scope).filter((name) => name !== 'default');
    new Function(...names, code)(...names.map((name) => scope[name as keyof typeof scope]));
  });
  expect(warnings).toEqual([]);
});
