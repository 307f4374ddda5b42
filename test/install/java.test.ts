import { cpSync } from 'fs';
import { join } from 'path';
import { CDK8S_SYNTH, copyOfExample, expectSameAsTypeScript, shell } from './support';
import { PROJECT, temporaryDirectory, writeFiles } from '../support/files';

test('the Java example gives the bytes of the TypeScript one', async () => {
  const project = copyOfExample('languages/java');
  cpSync(join(PROJECT, 'dist/java'), join(project, 'vendor'), { recursive: true });
  // An empty cache, or Maven would use an earlier build of this version.
  writeFiles(join(project, '.mvn'), { 'maven.config': `-Dmaven.repo.local=${temporaryDirectory()}` });
  await shell(project, CDK8S_SYNTH);
  await expectSameAsTypeScript(project);
});
