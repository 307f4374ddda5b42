import { asRequest, ConcreteRequest, valueOf } from './concrete-request';
import { describeOutcome, normalLocation, withoutSecret } from './outcomes';
import { Dialect, Outcome, Router, Weighted } from './routers/router';

/** Its fields are the JSON output. */
export interface Explanation {
  readonly via: Dialect;
  readonly router: string;
  readonly action: Outcome['action'] | 'unknown';
  readonly backends: Weighted[];
  readonly status: number | null;
  readonly location: string | null;
  readonly forwardedPath: string | null;
  readonly headers: string[];
  readonly certificate: string | null;
  /** In words. With `unknown`, it is what happens if none of the doubts applies. */
  readonly outcome: string;
  readonly steps: { readonly source: string; readonly step: string }[];
  readonly doubts: { readonly source: string; readonly reason: string }[];
}

/** With no address, the request goes to the first that the router has for its port. */
export function explain(router: Router, request: ConcreteRequest): Explanation {
  const address = request.address ?? router.doors.find(({ port }) => port === request.port)?.address;
  const steps: Explanation['steps'] = [];
  const routed = router.route({ ...asRequest({ ...request, address }), trace: (source, step) => steps.push({ source: source(), step }) });
  const isRefused = routed.auth && valueOf(request.parts, 'header:authorization') === undefined;
  const outcome: Outcome = isRefused ? { action: 'deny', status: 401, certificate: routed.certificate } : routed;
  const doubts = (routed.doubts ?? []).map(({ source, reason }) => ({ source: source(), reason }));
  return {
    via: router.dialect,
    router: router.name,
    action: doubts.length > 0 ? 'unknown' : outcome.action,
    backends: doubts.length > 0 ? [] : outcome.backends ?? [],
    status: outcome.status ?? null,
    location: outcome.location ? normalLocation(outcome.location) : null,
    forwardedPath: outcome.forwardedPath ?? null,
    headers: outcome.headers?.map(withoutSecret) ?? [],
    certificate: outcome.certificate ?? null,
    outcome: isRefused ? `answer 401; with a password, ${describeOutcome(routed)}` : describeOutcome(outcome),
    steps,
    doubts,
  };
}
