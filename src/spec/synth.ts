import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { readSpec } from './documents';
import { Problems } from './problems';
import { SpecApp } from './spec-app';
import { WarningListener } from '../core/findings';
import { UserError } from '../core/user-error';

/**
 * The files that specs give, by name. It throws a `UserError` with all their problems.
 *
 * @param generated the absolute paths of files to pass over in a folder
 */
export function synthSpecs(paths: string[], generated = new Set<string>(), onWarning?: WarningListener): Map<string, Buffer> {
  const problems = new Problems();
  const spec = readSpec(paths, generated, problems);
  if (spec.entries.size === 0) {
    problems.throwIfAny();
    throw new UserError(`Found no construct in ${paths.join(', ')}. A spec has "specVersion: 1" and a list of constructs.`);
  }
  const outdir = mkdtempSync(join(tmpdir(), 'cdk8s-haproxy-'));
  try {
    new SpecApp(spec, outdir, problems, onWarning).synth();
    return collect(outdir);
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}

/** An app writes a folder for each edge on a VM, and an empty file for a chart with nothing else. */
function collect(outdir: string): Map<string, Buffer> {
  const entries = readdirSync(outdir, { withFileTypes: true });
  const charts = entries.filter((entry) => entry.isFile()).map(({ name }) => [name, readFileSync(join(outdir, name))] as const);
  const files = new Map<string, Buffer>(charts.filter(([, bytes]) => bytes.length > 0));
  const edges = entries.filter((entry) => entry.isDirectory());
  for (const edge of edges) {
    for (const file of readdirSync(join(outdir, edge.name))) {
      const name = edges.length === 1 ? file : `${edge.name}/${file}`;
      if (files.has(name)) {
        throw new UserError(`The edge "${edge.name}" and a chart both have a file named ${name}. Rename one of them.`);
      }
      files.set(name, readFileSync(join(outdir, edge.name, file)));
    }
  }
  return files;
}
