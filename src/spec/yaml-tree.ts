import { Composer, CST, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, Pair, ParsedNode, Parser, Scalar } from 'yaml';
import { Place, Problems } from './problems';
import { describe } from '../core/input';

const MOST_CHARACTERS = 8 * 1024 * 1024;
/** Over 20,000 small routes. Each token takes a few hundred bytes while it is parsed. */
const MOST_TOKENS = 3_000_000;
const MOST_LEVELS = 64;

const TOO_LARGE = `With its aliases written out, the file is larger than ${MOST_CHARACTERS / 2 ** 20} MiB, which is the limit for a spec. Split it.`;
const TOO_MANY_TOKENS = `The file has more than ${MOST_TOKENS / 1e6} million YAML tokens, which is the limit for a spec. Split it.`;
const TOO_DEEP = `The YAML is nested more than ${MOST_LEVELS} levels deep, which is the limit for a spec. Correct it.`;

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
  // The library's check for repeated keys takes quadratic time.
  const composer = new Composer({ schema: 'failsafe', customTags: ['null'], resolveKnownTags: false, uniqueKeys: false });
  const trees: Tree[] = [];
  try {
    for (const { errors, warnings, contents } of composer.compose(tokensOf(text.replace(/\r\n?/g, '\n'), lineCounter, builder), true)) {
      // A warning is for a tag such as !include, which would otherwise be ignored.
      const error = errors[0] ?? warnings[0];
      if (error) {
        // What follows a colon quotes the file, which may hold a secret.
        problems.add(builder.placeOf(error.pos[0]), `${error.message.replace(/:.*/s, '')}. Correct the YAML.`);
      } else if (contents) {
        trees.push(builder.document(contents));
      }
    }
  } catch (error) {
    if (!(error instanceof Refusal)) {
      throw error;
    }
    problems.add(error.place, error.message);
  }
  return trees.filter(({ value }) => value !== null);
}

/** Drives the library's parser a token at a time, to stop at a limit before the memory is spent. */
function* tokensOf(text: string, lineCounter: LineCounter, builder: TreeBuilder): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // Besides the collections, the stack holds the document and a scalar.
    if (parser.stack.length > MOST_LEVELS + 2 || ++count > MOST_TOKENS) {
      throw new Refusal(builder.placeOf(parser.offset), count > MOST_TOKENS ? TOO_MANY_TOKENS : TOO_DEEP);
    }
  }
  yield* parser.end();
}

/** Ends the reading of a file. */
class Refusal extends Error {
  constructor(public readonly place: Place, message: string) {
    super(message);
  }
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
      throw new Refusal(place, TOO_DEEP);
    }
    const before = this.size++;
    const value = this.valueOf(node, place, level + 1);
    if (this.size > MOST_CHARACTERS) {
      throw new Refusal(place, TOO_LARGE);
    }
    if (node?.anchor) {
      this.anchors.set(node.anchor, { value, size: this.size - before });
    }
    return { file: place.file, line: place.line, value };
  }

  private valueOf(node: ParsedNode | null, place: Place, level: number): Tree['value'] {
    if (isAlias(node)) {
      const anchor = this.anchors.get(node.source);
      if (!anchor) {
        throw new Refusal(place, `No earlier anchor matches the alias ${describe(`*${node.source}`)}. If it is text, such as a wildcard host, put it in quotes.`);
      }
      this.size += anchor.size;
      return anchor.value;
    }
    if (isSeq(node)) {
      return node.items.map((item) => this.tree(item, item.range[0], level));
    }
    if (isMap(node)) {
      return this.fieldsOf(node.items, place, level);
    }
    const text = (node?.value ?? null) as string | null;
    this.size += text?.length ?? 0;
    return text;
  }

  private fieldsOf(pairs: Pair<ParsedNode, ParsedNode | null>[], place: Place, level: number): Map<string, Tree> {
    const fields = new Map<string, Tree>();
    const merged: Tree[] = [];
    for (const { key, value } of pairs) {
      if (!isScalar(key)) {
        throw new Refusal(key ? this.placeOf(key.range[0]) : place, 'A key is not plain text. If this is a template, render it first.');
      }
      // The key's line, which is where a reader looks for the value.
      const field = this.tree(value, key.range[0], level);
      const first = fields.get(key.source);
      this.size += key.source.length;
      if (key.source === '<<' && key.type === Scalar.PLAIN) {
        merged.push(field);
      } else if (first) {
        this.problems.add(field, `The key ${describe(key.source)} is also on line ${first.line}. Remove one of the two.`);
      } else {
        fields.set(key.source, field);
      }
    }
    for (const source of merged.flatMap((one) => (Array.isArray(one.value) ? one.value : [one]))) {
      if (!(source.value instanceof Map)) {
        throw new Refusal(source, 'Only an object can be merged with <<. Use an alias of one.');
      }
      source.value.forEach((field, key) => fields.set(key, fields.get(key) ?? field));
    }
    return fields;
  }
}
