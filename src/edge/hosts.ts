export function isWildcard(host: string): boolean {
  return host.startsWith('*');
}

/** Whether some name fits both of two hosts, where a wildcard stands for one or more labels. */
export function hostsOverlap(a: string, b: string): boolean {
  const includes = (wide: string, narrow: string): boolean => isWildcard(wide) && narrow.endsWith(wide.slice(1));
  return a === b || includes(a, b) || includes(b, a);
}

/** The names by which a certificate can cover a host: itself, or a wildcard for its first label. */
export function certificateNames(host: string): string[] {
  return [host, host.replace(/^[^.]+/, '*')];
}
