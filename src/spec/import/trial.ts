import { ImportedChart, synthImported } from './imported';
import { UserError } from '../../core/user-error';

/** What the library says about one construct of a spec. */
export interface Remark {
  /** `<chart>/<id>`. */
  readonly path: string;
  readonly message: string;
}

export interface Trial {
  /** Empty if there are errors. */
  readonly files: Map<string, Buffer>;
  readonly errors: Remark[];
  readonly warnings: Remark[];
}

/** Synthesizes a spec to learn what the constructs refuse, so that an importer need not repeat their rules. */
export function trySynth(charts: ImportedChart[]): Trial {
  const warnings: Remark[] = [];
  try {
    return { files: synthImported(charts, (path, message) => warnings.push({ path, message })), errors: [], warnings };
  } catch (failure) {
    const lines = failure instanceof UserError ? [...failure.message.matchAll(/^.*?:[0-9]+: \[([^\]]+)\] (.*)$/gm)] : [];
    if (lines.length === 0) {
      throw failure;
    }
    return { files: new Map(), errors: lines.map(([, path, message]) => ({ path, message })), warnings };
  }
}
