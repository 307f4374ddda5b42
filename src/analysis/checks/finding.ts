import { Source } from '../routers/router';

/** Its fields are the JSON output. */
export interface Finding {
  readonly severity: 'error' | 'warning';
  /** Names the kind of fault, for those who filter by it. It never changes. */
  readonly rule: string;
  readonly source: string;
  readonly message: string;
}

export function error(rule: string, source: Source, message: string): Finding {
  return { severity: 'error', rule, source: source(), message };
}

export function warning(rule: string, source: Source, message: string): Finding {
  return { severity: 'warning', rule, source: source(), message };
}

/** Each value that an earlier one shares its key with, beside the first that has it. */
export function rivals<T>(values: T[], keyOf: (value: T) => string): [T, T][] {
  const firsts = new Map<string, T>();
  return values.flatMap((value): [T, T][] => {
    const key = keyOf(value);
    return firsts.has(key) ? [[value, firsts.get(key)!]] : (firsts.set(key, value), []);
  });
}
