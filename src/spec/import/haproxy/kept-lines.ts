import { Acls } from './conditions';
import { Ledger } from './ledger';
import { Original } from './original';
import { writtenWords } from './words';
import { conditionStart } from '../../../analysis/haproxy/conditions';
import { PRIVATE_SIDE } from '../../../edge/names';
import { Flag } from '../../../edge/routes-map';
import { begins, Directive, Section } from '../../../haproxy-cfg/parse';

/** A second ACL of one of these names would widen the edge's own. */
const EDGE_ACLS = new Set<string>([...Object.values(Flag), PRIVATE_SIDE, 'routed', 'tls', 'acme', 'ambiguous', 'same_rule']);

/** Writes the lines of a frontend that go into one of the edge's. */
export class KeptLines {
  constructor(private readonly section: Section, private readonly acls: Acls, private readonly original: Original, private readonly ledger: Ledger) {}

  /**
   * The lines, with the ACLs that they need and the `.if` blocks around them.
   *
   * @param later further lines that need their ACLs declared here
   */
  public withAcls(lines: Directive[], later: Directive[]): string[] {
    const needed = new Set([...lines, ...later].flatMap((line) => this.acls.namesIn(line)));
    const declarations = this.section.directives.filter((line) => begins(line, 'acl'));
    const blocks = this.original.preprocessorLines(this.section);
    this.ledger.carry(...declarations);
    blocks.forEach((line) => this.ledger.keep(line));
    const directives = [...declarations.filter(({ words }) => needed.has(words[1])), ...lines.filter((line) => !begins(line, 'acl'))];
    return [...directives.map((directive) => ({ line: directive.line, text: this.words(directive).join(' ') })), ...blocks]
      .sort((a, b) => a.line - b.line).map(({ text }) => text);
  }

  public words(directive: Directive): string[] {
    const isAcl = begins(directive, 'acl');
    const names = new Set(isAcl ? [directive.words[1]] : this.acls.namesIn(directive));
    const start = conditionStart(directive);
    let isInBraces = false;
    this.ledger.keep(directive);
    return writtenWords(this.original.config, directive).map((word, index) => {
      const name = directive.words[index]?.replace(/^!+/, '');
      isInBraces = name === '{' || (isInBraces && name !== '}');
      if (!(isAcl ? index === 1 : index > start && !isInBraces) || !names.has(name) || !EDGE_ACLS.has(name)) {
        return word;
      }
      this.ledger.report(directive, 'renamed-acl', `The edge has an ACL "${name}" of its own, so this one is now "imported:${name}".`);
      return word.replace(name, `imported:${name}`);
    });
  }
}
