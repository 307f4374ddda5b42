import leven from 'leven';
import { UserError } from '../core/user-error';

export interface Place {
  readonly file: string;
  readonly line: number;
}

export function formatPlace({ file, line }: Place): string {
  return `${file}:${line}`;
}

/** Collects what is wrong with a set of specs, so that the user sees all of it at once. */
export class Problems {
  private readonly found: (Place & { text: string })[] = [];

  public get count(): number {
    return this.found.length;
  }

  public add(place: Place, message: string): undefined {
    this.found.push({ file: place.file, line: place.line, text: `${formatPlace(place)}: ${message}` });
    return undefined;
  }

  public addUnreadable(file: string, error: unknown): void {
    this.found.push({ file, line: 0, text: whyUnreadable(error) });
  }

  public throwIfAny(): void {
    if (this.count > 0) {
      const sorted = [...this.found].sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
      throw new UserError([...new Set(sorted.map(({ text }) => text))].join('\n'));
    }
  }
}

export function whyUnreadable(error: unknown): string {
  return (error as Error).message.replace(/^E[A-Z]+: (.*), \w+(?: '(.*)')?$/, (_, reason, path) => `Cannot use ${path ?? 'it'}: ${reason}.`);
}

/** The candidate that `word` is most likely a slip for. Case and punctuation count for nothing. */
export function closest(word: string, candidates: string[]): string | undefined {
  const bare = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, '');
  const typed = bare(word);
  let best: string | undefined;
  // Two, since swapped letters are two edits.
  let most = typed.length < 4 ? 1 : Math.max(2, Math.floor(typed.length / 3));
  for (const candidate of candidates) {
    const distance = Math.abs(typed.length - bare(candidate).length) > most ? Infinity : leven(typed, bare(candidate));
    if (distance <= most) {
      [best, most] = [candidate, distance - 1];
    }
  }
  return best;
}

/** A remedy for a word that is not among the candidates. */
export function suggest(word: string, candidates: string[], otherwise: string): string {
  const meant = closest(word, candidates);
  return meant === undefined ? otherwise : `Did you mean "${meant}"?`;
}
