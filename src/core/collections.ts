/** The values that an earlier one equals. */
export function repeated<T>(values: T[]): T[] {
  const seen = new Set<T>();
  return values.filter((value) => seen.has(value) || !seen.add(value));
}

/** Keeps empty lists and maps out of the YAML. */
export function nonEmpty<T extends object>(collection: T): T | undefined {
  return Object.keys(collection).length > 0 ? collection : undefined;
}

/** Groups values by key. Groups and their members keep the order of first appearance. */
export function groupBy<T>(values: readonly T[], keyOf: (value: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const value of values) {
    const key = keyOf(value);
    groups.get(key)?.push(value) ?? groups.set(key, [value]);
  }
  return [...groups.values()];
}

/** Sorted by code unit, and so the same in every locale. */
export function sortedUnique(values: readonly string[]): string[] {
  return [...new Set(values)].sort();
}
