import { mkdtempSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { Document, isScalar, visit, YAMLMap, YAMLSeq } from 'yaml';
import { Finding } from '../../analysis/checks/finding';
import { WarningListener } from '../../core/findings';
import { ChartSettings } from '../documents';
import { synthSpecs } from '../synth';

/** The widest that a list or an object may be to go on one line. */
const MOST_IN_FLOW = 70;

export interface ImportedConstruct {
  readonly id: string;
  readonly kind: string;
  /** As a spec has them: `90s` for a duration, an id for a construct. */
  readonly props: Record<string, unknown>;
  /** For the reader, such as where it came from. */
  readonly comment?: string;
}

export interface ImportedChart {
  readonly chart: ChartSettings;
  readonly constructs: ImportedConstruct[];
}

/** What an importer makes of a user's files. */
export interface Imported {
  readonly charts: ImportedChart[];
  /** All that is not carried as it was. An error is something that the result must not be applied without. */
  readonly findings: Finding[];
}

export function asSpec(charts: ImportedChart[]): string {
  return charts.map(({ chart, constructs }) => {
    const value = { specVersion: 1, chart, constructs: constructs.map(({ id, kind, props }) => ({ id, kind, props })) };
    const document = new Document(value, { aliasDuplicateObjects: false });
    (document.get('constructs') as YAMLSeq<YAMLMap>).items.forEach((entry, index) => {
      entry.commentBefore = constructs[index].comment && commentLines(constructs[index].comment).map((line) => ` ${line}`).join('\n');
    });
    visit(document, {
      Collection(_, node) {
        const isFlat = node.items.every((item: any) => isScalar(isScalar(item) ? item : item.value));
        node.flow = isFlat && JSON.stringify(node).length <= MOST_IN_FLOW && !JSON.stringify(node).includes('\\n');
      },
    });
    return document.toString({ lineWidth: 0, singleQuote: true, flowCollectionPadding: true });
  }).join('---\n');
}

/** A comment's lines, with nothing left in them that could end a comment. */
export function commentLines(comment: string): string[] {
  return comment.split('\n').map((line) => line.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' '));
}

/** The files that `synth` would write. It goes by way of the spec's text, so that what is compared is what the user gets. */
export function synthImported(charts: ImportedChart[], onWarning?: WarningListener): Map<string, Buffer> {
  const folder = mkdtempSync(join(tmpdir(), 'cdk8s-haproxy-'));
  try {
    writeFileSync(join(folder, 'spec.yaml'), asSpec(charts));
    return synthSpecs([folder], undefined, onWarning);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
