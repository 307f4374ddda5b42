import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmdirSync, rmSync, statSync, writeFileSync } from 'fs';
import { dirname, join } from 'path';
import { readText } from '../analysis/text-files';
import { UserError } from '../core/user-error';

/** Lists the files that are ours to replace. It has no checksums, which would conflict in every merge, and no extension that kubectl reads. */
const RECORD = '.cdk8s-haproxy-synth';
const RECORD_HEADER = '# Written by cdk8s-haproxy synth, which replaces or removes these files and no others.';
/** At most one folder deep, and no way out of the output folder. */
const OUTPUT_NAME = /^(?:[a-z][-a-z0-9]*\/)?(?!\.\.?$)[\w.-]+$/;

export interface Output {
  /** Relative to the output folder. */
  readonly files: string[];
  readonly removed: string[];
}

/** The files that an earlier run wrote in a folder. */
export function generatedFiles(folder: string): string[] {
  const record = join(folder, RECORD);
  return existsSync(record) ? readText(record).split(/\r?\n/).filter((name) => OUTPUT_NAME.test(name) && name !== RECORD) : [];
}

/** Makes `files` the generated files of a folder. Nothing there changes until all of them have been checked and written beside it. */
export function writeOutput(folder: string, files: Map<string, Buffer>): Output {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw new UserError(`${folder} is a file. Give a folder for the output.`);
  }
  const earlier = generatedFiles(folder);
  const names = [...files.keys()].sort();
  const changed = names.filter((name) => stateOf(folder, name) !== 'file' || !readFileSync(join(folder, name)).equals(files.get(name)!));
  const inTheWay = changed.filter((name) => {
    const state = stateOf(folder, name);
    return name === RECORD || state === 'other' || (state === 'file' && !earlier.includes(name));
  });
  if (inTheWay.length > 0) {
    throw new UserError(...inTheWay.map((name) => `Cannot write ${join(folder, name)}: something that synth did not write is in the way. Move it, or use another folder.`));
  }
  const removed = earlier.filter((name) => !files.has(name) && stateOf(folder, name) === 'file');

  mkdirSync(folder, { recursive: true });
  const staging = mkdtempSync(join(folder, `${RECORD}-`));
  const record = (listed: string[]): void => {
    writeFileSync(join(staging, RECORD), [RECORD_HEADER, ...listed, ''].join('\n'));
    renameSync(join(staging, RECORD), join(folder, RECORD));
  };
  try {
    changed.forEach((name, index) => writeFileSync(join(staging, `${index}`), files.get(name)!));
    // Old and new first, so that the next run finishes one that was killed.
    record([...names, ...removed]);
    changed.forEach((name, index) => {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      renameSync(join(staging, `${index}`), join(folder, name));
    });
    removed.forEach((name) => remove(folder, name));
    record(names);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return { files: names, removed };
}

/** A link counts as `other`, also in place of the file's folder: we write none, and it may lead anywhere. */
function stateOf(folder: string, name: string): 'absent' | 'file' | 'other' {
  if (name.includes('/') && lstatSync(join(folder, dirname(name)), { throwIfNoEntry: false })?.isDirectory() === false) {
    return 'other';
  }
  const stats = lstatSync(join(folder, name), { throwIfNoEntry: false });
  return !stats ? 'absent' : stats.isFile() ? 'file' : 'other';
}

function remove(folder: string, name: string): void {
  const path = join(folder, name);
  rmSync(path, { force: true });
  if (name.includes('/') && readdirSync(dirname(path)).length === 0) {
    rmdirSync(dirname(path));
  }
}
