import { EventType, FAILSAFE_SCHEMA, loadAll, State, Type, YAMLException } from 'js-yaml';
import { Place, Problems } from './problems';
import { MOST_LEVELS, TOO_DEEP } from '../analysis/yaml-documents';

const MOST_CHARACTERS = 8 * 1024 * 1024;
const TOO_LARGE = `With its aliases written out, the file is larger than ${MOST_CHARACTERS / 2 ** 20} MiB, which is the limit for a spec. Split it.`;

const NULL = new Type('tag:yaml.org,2002:null', { kind: 'scalar', resolve: (text) => /^(?:~|null|Null|NULL)$/.test(text), construct: () => null });
const AS_TEXT = FAILSAFE_SCHEMA.extend({ implicit: [NULL] });

/** A YAML value and where it is. A scalar is the text that was typed: only the prop's type says whether 3.10 is a number. */
export interface Tree extends Place {
  readonly value: string | null | Tree[] | Map<string, Tree>;
}

/** A node that the parser has begun to read. In a mapping, its children are keys and values in turn. */
interface Node {
  readonly line: number;
  readonly children: Node[];
  result?: unknown;
}

class Refusal extends Error {
  constructor(public readonly line: number, message: string) {
    super(message);
  }
}

/**
 * The documents of a file that are not empty, with aliases and merge keys resolved.
 *
 * Manifests are read with the `yaml` library, which can go on after an error. For a spec it would take most of the time of `synth`.
 */
export function parseTrees(text: string, file: string, problems: Problems): Tree[] {
  const builder = new TreeBuilder(file);
  try {
    if (text.length > MOST_CHARACTERS) {
      throw new Refusal(1, TOO_LARGE);
    }
    // The parser counts the document as a level.
    const options = { schema: AS_TEXT, maxDepth: MOST_LEVELS + 1, listener: builder.listen.bind(builder) };
    loadAll(text, null, options);
    return builder.documents().filter(({ value }) => value !== null);
  } catch (error) {
    if (error instanceof YAMLException) {
      return problems.add({ file, line: error.mark.line + 1 }, describeSyntaxError(error)) ?? [];
    }
    if (error instanceof Refusal) {
      return problems.add({ file, line: error.line }, error.message) ?? [];
    }
    throw error;
  }
}

/** Not the error's own message, which quotes the file and so may hold a secret. */
function describeSyntaxError({ reason }: YAMLException): string {
  const remedies: [RegExp, string][] = [
    [/^nesting exceeded.*/, TOO_DEEP],
    [/^duplicated mapping key/, 'This key is there twice. Remove one of the two.'],
    [/^unidentified alias "(.*)"/, 'No earlier anchor matches the alias "*$1". If it is text, such as a wildcard host, put it in quotes.'],
    [/^unknown tag !<(.*)>/, 'A spec has no tags such as "$1". Remove it; to read a file, use { fromFile: <path> }.'],
  ];
  const known = remedies.find(([pattern]) => pattern.test(reason));
  return known ? reason.replace(...known) : `${reason[0].toUpperCase()}${reason.slice(1).replace(/: .*/s, '')}. Correct the YAML.`;
}

/** Adds lines to what the parser makes. */
class TreeBuilder {
  private readonly open: Node[] = [{ line: 0, children: [] }];
  /** The size counts an alias as what it stands for, so that a small file cannot be a huge spec. */
  private readonly collections = new Map<unknown, { value: Tree['value']; size: number }>();

  constructor(private readonly file: string) {}

  public listen(event: EventType, { line, kind, result }: State): void {
    if (event === 'open') {
      this.open.push({ line: line + 1, children: [] });
      return;
    }
    const node = this.open.pop()!;
    node.result = result;
    this.open.at(-1)!.children.push(node);
    if (typeof result === 'object' && result !== null && !this.collections.has(result)) {
      if (!kind) {
        throw new Refusal(node.line, 'An alias is inside the value that it stands for. Remove it.');
      }
      this.addCollection(result, node);
    }
    node.children.length = 0;
  }

  public documents(): Tree[] {
    let size = 0;
    return this.open[0].children.map(({ result, line }) => {
      size = within(size + this.sizeOf(result), line);
      return this.tree(result, line);
    });
  }

  private tree(result: unknown, line: number): Tree {
    if (typeof result !== 'object' || result === null) {
      return { file: this.file, line, value: result as string | null };
    }
    // The parser announces no node for the mapping in `[a: b]`.
    const { value } = this.collections.get(result) ?? this.addCollection(result, { line, children: [] });
    return { file: this.file, line, value };
  }

  private sizeOf(result: unknown): number {
    return 1 + (typeof result === 'string' ? result.length : this.collections.get(result)?.size ?? 0);
  }

  private addCollection(result: object, node: Node): { value: Tree['value'] } {
    const isList = Array.isArray(result);
    const own = isList ? result.map((item, index) => this.tree(item, (node.children[index] ?? node).line)) : this.fields(result, node);
    const parts = isList ? result : [...Object.keys(result), ...Object.values(result)];
    const size = within(parts.reduce((sum, part) => sum + this.sizeOf(part), 0), node.line);
    const collection = { value: own instanceof Map ? merge(own) : own, size };
    this.collections.set(result, collection);
    return collection;
  }

  private fields(result: object, { line, children }: Node): Map<string, Tree> {
    const fields = new Map<string, Tree>();
    const add = (key: string, keyLine: number): void => {
      fields.set(key, this.tree((result as Record<string, unknown>)[key], keyLine));
    };
    // The key's line, which is where a reader looks for the value.
    children.forEach(({ result: key, line: keyLine }, index) =>
      index % 2 === 0 && typeof key === 'string' && Object.hasOwn(result, key) && add(key, keyLine));
    Object.keys(result).forEach((key) => fields.has(key) || add(key, line));

    if (fields.has(String({}))) {
      throw new Refusal(line, 'A key is not plain text. If this is a template, render it first.');
    }
    return fields;
  }
}

function within(size: number, line: number): number {
  if (size > MOST_CHARACTERS) {
    throw new Refusal(line, TOO_LARGE);
  }
  return size;
}

/** Not left to the parser, which would lose the lines of what is merged. */
function merge(fields: Map<string, Tree>): Map<string, Tree> {
  const merged = fields.get('<<');
  if (!merged) {
    return fields;
  }
  fields.delete('<<');
  for (const { value, line } of Array.isArray(merged.value) ? merged.value : [merged]) {
    if (!(value instanceof Map)) {
      throw new Refusal(line, 'Only an object can be merged with <<. Use an alias of one.');
    }
    value.forEach((field, key) => fields.has(key) || fields.set(key, field));
  }
  return fields;
}
