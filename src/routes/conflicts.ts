import { Construct } from 'constructs';
import { Route, Rule } from './model';
import { matchKey, overlaps, rankKey } from './precedence';
import { IRouteTarget } from './target';
import { ChartState } from '../core/chart-state';
import { groupBy } from '../core/collections';
import { Findings } from '../core/findings';

interface RuleClaim {
  readonly owner: Construct;
  readonly rules: Rule[];
}

interface HostClaim {
  readonly owner: Construct;
  readonly use: string;
}

const ruleClaims = new ChartState<RuleClaim[]>();
const hostClaims = new ChartState<HostClaim>();

/** Rejects a rule that earlier ones leave no request for. Its restrictions would be dead too. */
export function checkDeadRules(route: Route, findings: Findings): void {
  for (const rules of groupBy(route.rules, ({ match }) => rankKey(match) + matchKey({ ...match, methods: [] }))) {
    const takenBy = new Map<string, Rule>();
    for (const rule of rules) {
      const methods = rule.match.methods.length > 0 ? rule.match.methods : ['*'];
      const free = methods.filter((method) => !takenBy.has(method));
      if (free.length === 0) {
        findings.error(`${rule.source} never applies: ${takenBy.get(methods[0])!.source} takes the same requests for "${rule.match.path}" first. Merge the two, or make their matches differ.`);
      }
      free.forEach((method) => takenBy.set(method, rule));
    }
  }
}

/** Rejects what another route on the same target has claimed. Which of the two won would depend on names or on age. */
export function checkAgainstOtherRoutes(route: Route, owner: Construct, target: IRouteTarget, findings: Findings): void {
  const ties = groupBy(route.rules, ({ match }) => rankKey(match));
  for (const host of route.hosts) {
    const claimHost = (aspect: string, use: string): void => {
      const first = hostClaims.getOrSet(target, `${target.targetName} ${host} ${aspect}`, { owner, use });
      if (first.use !== use) {
        findings.error(`The host "${host}" has ${use} here, but ${first.use} in ${first.owner.node.path}. Make the two routes agree.`);
      }
    };
    claimHost('mode', route.tls?.passthrough ? 'TLS passthrough' : 'HTTP rules');
    if (route.tls?.secretName) {
      claimHost('certificate', `the Secret "${[route.namespace, route.tls.secretName].filter(Boolean).join('/')}"`);
    }

    for (const rules of ties) {
      const claims = ruleClaims.getOrSet(target, `${target.targetName} ${host} ${rankKey(rules[0].match)}`, []);
      for (const claim of claims) {
        for (const rule of rules) {
          const rival = claim.rules.find((other) => overlaps(rule.match, other.match));
          if (rival) {
            findings.error(`${rule.source} claims "${host}${rule.match.path}", as does ${rival.source} of ${claim.owner.node.path}, and neither is more specific. Change one, or put both in one route.`);
          }
        }
      }
      claims.push({ owner, rules });
    }
  }
}
