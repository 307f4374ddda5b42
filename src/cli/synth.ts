import { join, resolve } from 'path';
import { Command } from 'commander';
import { printJson, textIn } from './options';

interface Options {
  readonly output: string;
  readonly json?: boolean;
}

export function synthCommand(): Command {
  return new Command('synth')
    .description('turn YAML specs into manifests, or into haproxy.cfg and its maps')
    .argument('<spec...>', 'files, folders or - for standard input')
    .requiredOption('-o, --output <dir>', 'the folder to write; your own files in it are left alone', textIn({ description: 'the path of a folder', accepts: Boolean }))
    .option('--json', 'print JSON')
    .action(run);
}

async function run(paths: string[], { output, json }: Options): Promise<void> {
  const [{ synthSpecs }, { generatedFiles, writeOutput }] = await Promise.all([import('../spec/synth.js'), import('../spec/output.js')]);
  const generated = new Set(generatedFiles(output).map((name) => resolve(output, name)));
  const { files, removed } = writeOutput(output, synthSpecs(paths, generated));
  if (json) {
    printJson({ directory: output, files, removed });
  } else {
    files.forEach((name) => console.log(`Wrote ${join(output, name)}`));
    removed.forEach((name) => console.log(`Removed ${join(output, name)}`));
  }
  if (files.length === 0) {
    console.warn('Warning: The specs give no objects. They only refer to things that are declared elsewhere.');
  }
}
