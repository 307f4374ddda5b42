import { checkAnswers, Side, Sides } from './answers';
import { checkCertificates } from './certificates';
import { checkClaims, gatewayAddresses, takesTrafficFrom } from './claims';
import { App, blockedBy, ClusterView, notProven, Obstacle, stageOf, titleOf } from './cluster-view';
import { Attachment, attachmentsOf, checkReferences, checkStatus } from './gateway-status';
import { checkTraffic } from './traffic';
import { listOf } from '../../analysis/manifests';
import { sortedUnique } from '../../core/collections';
import { UserError } from '../../core/user-error';
import { HELD_ANNOTATION, STAGE_LABEL } from '../../migration/markers';
import { MigrationStage } from '../../migration/migration-props';
import { ROUTE_LABEL } from '../../routes/labels';

const STAGES = Object.values(MigrationStage);

export interface VerifyOptions {
  readonly namespace?: string;
  /** Names of routes. Empty for all. */
  readonly apps: string[];
  readonly ingress: Partial<Side>;
  readonly gateway: Partial<Side>;
  /** Takes the user's word for it where traffic cannot be seen. */
  readonly assumeMoved: boolean;
  readonly resolve: (host: string) => Promise<string[]>;
  readonly timeoutMillis: number;
}

/** Its fields are the JSON output. */
export interface Verdict {
  readonly namespace: string;
  readonly name: string;
  readonly stage: MigrationStage;
  /** Null at the last stage. */
  readonly next: MigrationStage | null;
  readonly result: 'ready' | 'blocked' | 'not-proven';
  readonly obstacles: Obstacle[];
  /** The command that deletes what the stage no longer has, once that is safe. */
  readonly cleanUp: string | null;
}

/** Says for each app of the cluster's migrations whether it may go on to its next stage. */
export async function verifyMigration(view: ClusterView, options: VerifyOptions): Promise<Verdict[]> {
  const chosen = chooseApps(view, options);
  const mateLists = new Map(chosen.map((app) => [app, view.apps.filter((other) => other !== app && takesTrafficFrom(app.hosts, other.hosts))]));
  const found = new Map<App, Obstacle[]>();
  for (const app of new Set([...chosen, ...[...mateLists.values()].flat()])) {
    found.set(app, await obstaclesTo(app, view, options));
  }

  return chosen.map((app): Verdict => {
    const obstacles = [...found.get(app)!, ...mateLists.get(app)!.flatMap((mate) => obstaclesFromMate(app, mate, found.get(mate)!))];
    const result = obstacles.some(({ proven }) => proven) ? 'blocked' : obstacles.length > 0 ? 'not-proven' : 'ready';
    const kinds = sortedUnique(app.leftovers.map(({ kind }) => kind.toLowerCase()));
    const isSafe = result === 'ready' || app.stage === MigrationStage.INGRESS;
    return {
      namespace: app.namespace,
      name: app.name,
      stage: app.stage,
      next: STAGES[STAGES.indexOf(app.stage) + 1] ?? null,
      result,
      obstacles,
      cleanUp: isSafe && kinds.length > 0 ? `kubectl delete ${kinds.join(',')} -n ${app.namespace} -l ${ROUTE_LABEL}=${app.name},${STAGE_LABEL}` : null,
    };
  });
}

function chooseApps(view: ClusterView, { namespace, apps }: VerifyOptions): App[] {
  const inNamespace = view.apps.filter((app) => !namespace || app.namespace === namespace);
  const where = namespace ? `the namespace "${namespace}"` : 'the cluster';
  const unknown = apps.filter((name) => !inNamespace.some((app) => app.name === name));
  if (inNamespace.length === 0) {
    throw new UserError(`Nothing in ${where} has the label ${STAGE_LABEL}. Apply routes that use an IngressToGatewayMigration, or correct --context.`);
  }
  if (unknown.length > 0) {
    throw new UserError(...unknown.map((name) => `No app in ${where} is named "${name}". The apps are ${inNamespace.map((app) => app.name).join(', ')}.`));
  }
  return inNamespace.filter(({ name }) => apps.length === 0 || apps.includes(name));
}

async function obstaclesTo(app: App, view: ClusterView, options: VerifyOptions): Promise<Obstacle[]> {
  const attachments = attachmentsOf(app, view);
  const obstacles = [
    ...blockedBy('stage', stageProblems(app)),
    ...checkStatus(attachments, view),
    ...checkReferences(app, attachments, view),
    ...checkCertificates(app, attachments, view),
    ...checkClaims(app, attachments, view),
  ];
  if (app.routes.length === 0) {
    return obstacles;
  }
  const sides = sidesOf(app, attachments, options);
  // Where the Gateway is known to be at fault, each request would only say so again.
  const answers = obstacles.some(({ check }) => check === 'status') ? [] : await checkAnswers(app, attachments, sides, options.timeoutMillis);
  const isAboutToLoseIngress = app.stage !== MigrationStage.DUAL && app.ingresses.length > 0;
  const traffic = isAboutToLoseIngress ? await checkTraffic(app, sides, view, options.resolve) : [];
  return [...obstacles, ...answers, ...traffic.filter(({ proven }) => proven || !options.assumeMoved)];
}

function stageProblems({ stage, ingresses, routes, annotations }: App): string[] {
  const current = stage === MigrationStage.GATEWAY ? routes : [...ingresses, ...routes];
  const lacks = stage === MigrationStage.GATEWAY ? undefined : ingresses.length === 0 ? 'Ingress' : stage !== MigrationStage.INGRESS && routes.length === 0 && 'route';
  return [
    ...annotations[HELD_ANNOTATION]?.split('\n').map((reason) => `The Gateway cannot express ${reason}`) ?? [],
    ...current.filter((object) => stageOf(object) !== stage)
      .map((object) => `${titleOf(object)} is at "${stageOf(object)}", and the app at "${stage}". Apply the whole stage, or delete the object if it has left Git.`),
    ...lacks ? [`The app is at "${stage}", but has no ${lacks}. Apply the whole stage.`] : [],
  ];
}

function obstaclesFromMate(app: App, mate: App, ofMate: Obstacle[]): Obstacle[] {
  const shares = `It shares "${takesTrafficFrom(app.hosts, mate.hosts)}" with ${mate.namespace}/${mate.name}`;
  const lead = STAGES.indexOf(app.stage) - STAGES.indexOf(mate.stage);
  if (lead > 0) {
    return blockedBy('claims', [`${shares}, which is still at "${mate.stage}". Move the two together.`]);
  }
  if (lead < 0 || ofMate.length === 0) {
    return [];
  }
  const message = `${shares}, which is not ready.`;
  return ofMate.some(({ proven }) => proven) ? blockedBy('claims', [message]) : [notProven('claims', message)];
}

function sidesOf({ ingresses }: App, attachments: Attachment[], { ingress, gateway }: VerifyOptions): Sides {
  const reported = ingresses.flatMap(({ status }) => listOf(status?.loadBalancer?.ingress)).flatMap(({ ip, hostname }) => ip ?? hostname ?? []);
  return {
    ingress: { ...ingress, addresses: ingress.addresses ?? [...new Set<string>(reported)] },
    gateway: { ...gateway, addresses: gateway.addresses ?? [...new Set(attachments.flatMap((one) => gatewayAddresses(one.gateway)))] },
  };
}
