import { readdirSync, statSync } from 'fs';
import { join } from 'path';
import { Document, isMap, isScalar, isSeq, LineCounter, Node, parseDocument } from 'yaml';
import { readText, STDIN } from './text-files';
import { describeYamlError, documentsOf, Refusal } from './yaml-documents';
import { describe } from '../core/input';
import { UserError } from '../core/user-error';

/** A Kubernetes object from anyone's file or cluster. Only the fields named here have been checked. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string; readonly [field: string]: any };
  readonly [field: string]: any;
}

export interface Manifest {
  readonly object: KubeObject;
  /** `file:line`. */
  readonly source: string;
  /** The `file:line` of a field. It parses the document again, so that no syntax tree need be kept. */
  sourceOf(...field: (string | number)[]): string;
}

export const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
/** In one document, counting the aliases within what an alias stands for. */
const MOST_ALIASES = 10_000;

/** Every file under the paths, in a fixed order. In a folder, only those whose names pass, and nothing hidden. */
export function findFiles(paths: string[], wanted: (name: string) => boolean): string[] {
  const walk = (folder: string): string[] => readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => (entry.isDirectory() ? walk(join(folder, entry.name)) : wanted(entry.name) ? [join(folder, entry.name)] : []));
  return paths.flatMap((path) => (path !== STDIN && statSync(path).isDirectory() ? walk(path) : [path]));
}

/** The objects in files, folders or standard input. Documents that are no Kubernetes objects are passed over. */
export function readManifests(paths: string[]): Manifest[] {
  const errors: string[] = [];
  const manifests = findFiles(paths, (name) => MANIFEST_FILE.test(name))
    .flatMap((file) => parseManifests(readText(file).replace(/\r\n?/g, '\n'), file, errors));
  if (errors.length > 0) {
    throw new UserError(...errors);
  }
  return manifests;
}

export function parseManifests(text: string, file: string, errors: string[]): Manifest[] {
  const lineCounter = new LineCounter();
  const sourceOf = (offset = 0): string => `${file}:${lineCounter.linePos(offset).line}`;
  const objectsIn = (value: any, node: unknown, [start, end]: number[], at: (string | number)[]): Manifest[] => {
    if (/List$/.test(value?.kind) && Array.isArray(value.items)) {
      const items = isMap(node) && node.get('items');
      return value.items.flatMap((item: unknown, index: number) =>
        objectsIn(item, isSeq(items) ? items.items[index] : node, [start, end], [...at, 'items', index]));
    }
    const isObject = [value?.apiVersion, value?.kind, value?.metadata?.name].every((field) => typeof field === 'string');
    const source = sourceOf((node as Node | null)?.range?.[0]);
    return !isObject ? [] : [{
      object: value,
      source,
      sourceOf(...field) {
        const offset = (reparse(start, end).getIn([...at, ...field], true) as Node | undefined)?.range?.[0];
        return offset === undefined ? source : sourceOf(start + offset);
      },
    }];
  };
  let last: { start: number; document: Document } | undefined;
  const reparse = (start: number, end: number): Document =>
    (last = last?.start === start ? last : { start, document: parseDocument(text.slice(start, end), { uniqueKeys: false }) }).document;

  const manifests: Manifest[] = [];
  try {
    for (const document of documentsOf(text, lineCounter, { merge: true })) {
      const [error] = document.errors;
      if (error) {
        errors.push(`${sourceOf(error.pos[0])}: ${describeYamlError(error)}`);
      } else {
        objectsIn(valueOf(document), document.contents, [document.range[0], document.range[2]], []).forEach((one) => manifests.push(one));
      }
    }
  } catch (error) {
    if (!(error instanceof Refusal)) {
      throw error;
    }
    errors.push(`${sourceOf(error.offset)}: ${error.message}`);
  }
  return manifests;
}

function valueOf(document: Document.Parsed): unknown {
  refuseRepeatedKeys(document.contents);
  try {
    return document.toJS({ maxAliasCount: MOST_ALIASES });
  } catch (error) {
    const isBomb = (error as Error).message.startsWith('Excessive');
    const tooMany = `A document has more than ${MOST_ALIASES} aliases, counting those within each other, which is the limit. Write them out.`;
    throw new Refusal(document.range[0], isBomb ? tooMany : describeYamlError(error as Error));
  }
}

/** Tools disagree on which of the two counts. */
function refuseRepeatedKeys(node: unknown): void {
  if (isSeq(node)) {
    node.items.forEach(refuseRepeatedKeys);
  } else if (isMap(node)) {
    const keys = new Set<unknown>();
    for (const { key, value } of node.items) {
      if (isScalar(key) && keys.size === keys.add(key.value).size) {
        throw new Refusal(key.range![0], `The key ${describe(key.source)} is there twice. Remove one of the two.`);
      }
      refuseRepeatedKeys(value);
    }
  }
}

/** A field that should be a list, which in a user's file it may not be. */
export function listOf(value: unknown): any[] {
  return Array.isArray(value) ? value.filter((item) => item !== null) : [];
}

export function isKind({ apiVersion, kind }: KubeObject, group: string, ...kinds: string[]): boolean {
  return kinds.includes(kind) && (apiVersion.includes('/') ? apiVersion.split('/')[0] : '') === group;
}

export function qualifiedName({ metadata }: KubeObject): string {
  return [metadata.namespace, metadata.name].filter(Boolean).join('/');
}
