import { isAlias, isMap, isScalar, isSeq, LineCounter, Pair, ParsedNode, Scalar, SchemaOptions } from 'yaml';
import { Place, Problems } from './problems';
import { describeYamlError, documentsOf, MOST_LEVELS, Refusal, TOO_DEEP } from '../analysis/yaml-documents';
import { describe } from '../core/input';

const MOST_CHARACTERS = 8 * 1024 * 1024;
const AS_TEXT: SchemaOptions = { schema: 'failsafe', customTags: ['null'], resolveKnownTags: false };

const TOO_LARGE = `With its aliases written out, the file is larger than ${MOST_CHARACTERS / 2 ** 20} MiB, which is the limit for a spec. Split it.`;

/** A YAML value and where it is. A scalar is the text that was typed: only the prop's type says whether 3.10 is a number. */
export interface Tree extends Place {
  readonly value: string | null | Tree[] | Map<string, Tree>;
}

/** The documents of a file that are not empty, with aliases and merge keys resolved. */
export function parseTrees(text: string, file: string, problems: Problems): Tree[] {
  if (text.length > MOST_CHARACTERS) {
    return problems.add({ file, line: 1 }, TOO_LARGE) ?? [];
  }
  const lineCounter = new LineCounter();
  const builder = new TreeBuilder(file, lineCounter, problems);
  const trees: Tree[] = [];
  try {
    for (const { errors, warnings, contents } of documentsOf(text.replace(/\r\n?/g, '\n'), lineCounter, AS_TEXT)) {
      // A warning is for a tag such as !include, which would otherwise be ignored.
      const error = errors[0] ?? warnings[0];
      if (error) {
        problems.add(builder.placeOf(error.pos[0]), describeYamlError(error));
      } else if (contents) {
        trees.push(builder.document(contents));
      }
    }
  } catch (error) {
    if (!(error instanceof Refusal)) {
      throw error;
    }
    problems.add(builder.placeOf(error.offset), error.message);
  }
  return trees.filter(({ value }) => value !== null);
}

class TreeBuilder {
  private readonly anchors = new Map<string, { value: Tree['value']; size: number }>();
  /** Counts an alias as what it stands for, so that a small file cannot be a huge spec. */
  private size = 0;

  constructor(private readonly file: string, private readonly lineCounter: LineCounter, private readonly problems: Problems) {}

  public placeOf(offset: number): Place {
    return { file: this.file, line: this.lineCounter.linePos(offset).line };
  }

  public document(contents: ParsedNode): Tree {
    this.anchors.clear();
    return this.tree(contents, contents.range[0], 0);
  }

  private tree(node: ParsedNode | null, offset: number, level: number): Tree {
    const place = this.placeOf(offset);
    if (level > MOST_LEVELS) {
      throw new Refusal(offset, TOO_DEEP);
    }
    const before = this.size++;
    const value = this.valueOf(node, offset, level + 1);
    if (this.size > MOST_CHARACTERS) {
      throw new Refusal(offset, TOO_LARGE);
    }
    if (node?.anchor) {
      this.anchors.set(node.anchor, { value, size: this.size - before });
    }
    return { file: place.file, line: place.line, value };
  }

  private valueOf(node: ParsedNode | null, offset: number, level: number): Tree['value'] {
    if (isAlias(node)) {
      const anchor = this.anchors.get(node.source);
      if (!anchor) {
        throw new Refusal(offset, `No earlier anchor matches the alias ${describe(`*${node.source}`)}. If it is text, such as a wildcard host, put it in quotes.`);
      }
      this.size += anchor.size;
      return anchor.value;
    }
    if (isSeq(node)) {
      return node.items.map((item) => this.tree(item, item.range[0], level));
    }
    if (isMap(node)) {
      return this.fieldsOf(node.items, offset, level);
    }
    const text = (node?.value ?? null) as string | null;
    this.size += text?.length ?? 0;
    return text;
  }

  private fieldsOf(pairs: Pair<ParsedNode, ParsedNode | null>[], offset: number, level: number): Map<string, Tree> {
    const fields = new Map<string, Tree>();
    const merged: Map<string, Tree>[] = [];
    for (const { key, value } of pairs) {
      if (!isScalar(key)) {
        throw new Refusal(key?.range[0] ?? offset, 'A key is not plain text. If this is a template, render it first.');
      }
      // The key's line, which is where a reader looks for the value.
      const field = this.tree(value, key.range[0], level);
      const first = fields.get(key.source);
      this.size += key.source.length;
      if (key.source === '<<' && key.type === Scalar.PLAIN) {
        const sources = Array.isArray(field.value) ? field.value : [field];
        if (!sources.every((source) => source.value instanceof Map)) {
          throw new Refusal(key.range[0], 'Only an object can be merged with <<. Use an alias of one.');
        }
        merged.push(...sources.map((source) => source.value as Map<string, Tree>));
      } else if (first) {
        this.problems.add(field, `The key ${describe(key.source)} is also on line ${first.line}. Remove one of the two.`);
      } else {
        fields.set(key.source, field);
      }
    }
    merged.forEach((source) => source.forEach((field, key) => fields.set(key, fields.get(key) ?? field)));
    return fields;
  }
}
