import { Outcome, Weighted } from './routers/router';
import { groupBy, sortedUnique } from '../core/collections';

/** From the worst to the least. */
export const KINDS = ['lost-restriction', 'lost', 'rerouted', 'changed', 'newly-served'] as const;

export type Kind = typeof KINDS[number];

const SECRET_HEADER = /^(\w+ \w+ [\w-]*(?:authorization|cookie|token|secret|key|password)[\w-]*: ).*/i;

/** How two outcomes for one request differ, if they do. */
export function kindOfChange(old: Outcome, next: Outcome): Kind | undefined {
  const [wasServed, isServed] = [old, next].map(({ action }) => action !== 'deny' && action !== 'not-found');
  // A redirect shows nothing that a restriction guards.
  const isOpen = isServed && next.action !== 'redirect' && !next.auth;
  if ((old.action === 'deny' || (wasServed && old.auth)) && isOpen) {
    return 'lost-restriction';
  } else if (!wasServed || !isServed) {
    return wasServed ? 'lost' : isServed ? (old.action === 'deny' ? 'changed' : 'newly-served') : undefined;
  } else if (destination(old) !== destination(next)) {
    return 'rerouted';
  }
  const details = ({ forwardedPath, headers = [], auth }: Outcome): string => JSON.stringify([forwardedPath, sortedUnique(headers), auth]);
  return details(old) !== details(next) || !isSameCertificate(old.certificate, next.certificate) ? 'changed' : undefined;
}

function destination({ action, status, location, servers = [] }: Outcome): string {
  return [action, status, location && normalLocation(location), shares(servers)].join();
}

export function normalLocation(location: string): string {
  return URL.canParse(location) ? new URL(location).href.replace(/^(\w+:\/\/[^/:]*)\.(?=[:/])/, '$1') : location;
}

function shares(servers: Weighted[]): string {
  const sum = (some: Weighted[]): number => some.reduce((total, { weight }) => total + weight, 0);
  const groups = groupBy(servers, ({ name }) => name);
  return groups.map((same) => same[0].name + (groups.length > 1 ? ` (${Number((100 * sum(same) / sum(servers)).toFixed(2))}%)` : '')).sort().join(', ');
}

/** A config names a file and no namespace. A listener that was guessed has no known certificate. */
function isSameCertificate(old: string | undefined, next: string | undefined): boolean {
  return !old || !next || old === next || (old.includes('/') !== next.includes('/') && old.split('/').at(-1) === next.split('/').at(-1));
}

/** An outcome in words. Beside another, it has only the details that differ. */
export function describeOutcome(outcome: Outcome, other?: Outcome): string {
  const { action, status, location, servers, forwardedPath, headers = [], certificate, auth } = outcome;
  const isCompared = other?.action === action;
  return [
    location ? `redirect ${status} to ${normalLocation(location)}` : servers ? `${action} to ${shares(servers)}` : status ? `answer ${status}` : 'close the connection',
    forwardedPath && (!other || (isCompared && forwardedPath !== other.forwardedPath)) && `as ${forwardedPath}`,
    ...headers.filter((header) => !other || (isCompared && !other.headers?.includes(header))).map(withoutSecret),
    certificate && (!other || (isCompared && !isSameCertificate(certificate, other.certificate))) && `with the certificate ${certificate}`,
    auth && `for the users of ${auth}`,
  ].filter(Boolean).join(', ');
}

export function withoutSecret(header: string): string {
  return header.replace(SECRET_HEADER, '$1<hidden>');
}
