import { App, blockedBy, ClusterView, Obstacle, titleOf } from './cluster-view';
import { conditionProblems } from './conditions';
import { Attachment } from './gateway-status';
import { KubeObject, listOf } from '../../analysis/manifests';
import { MigrationStage } from '../../migration/migration-props';
import { CERT_MANAGER_GROUP, Solver, SOLVER_LABEL } from '../../routes/labels';

/** The Certificates that fill the app's Secrets must go on doing so without its Ingress. */
export function checkCertificates(app: App, attachments: Attachment[], view: ClusterView): Obstacle[] {
  const secrets = new Set([
    ...app.ingresses.flatMap(({ spec }) => listOf(spec.tls)).map(({ secretName }) => `${app.namespace}/${secretName}`),
    ...attachments.flatMap(({ parent, listeners }) => listeners.flatMap(({ tls }) => listOf(tls?.certificateRefs))
      .map(({ name, namespace }) => `${namespace ?? parent!.metadata.namespace}/${name}`)),
  ]);
  const secretOf = ({ metadata, spec }: KubeObject): string => `${metadata.namespace}/${spec.secretName}`;
  const certificates = view.all('Certificate').filter((certificate) => secrets.has(secretOf(certificate)));

  return blockedBy('certificates', certificates.flatMap((certificate) => {
    const twin = certificates.find((other) => secretOf(other) === secretOf(certificate));
    const faults = [
      ...twin === certificate ? [] : [`${titleOf(certificate)} and ${titleOf(twin!)} fill one Secret, and only one of them will. Delete the one that is not in Git.`],
      ...ownerProblems(certificate),
      ...conditionProblems(certificate, certificate.status?.conditions, ['Ready']),
      ...certificate.status?.lastFailureTime ? [`${titleOf(certificate)} failed to issue at ${certificate.status.lastFailureTime}. See why with: cmctl status certificate ${locate(certificate)}`] : [],
    ];
    return app.stage === MigrationStage.INGRESS ? faults : [...faults, ...solverProblems(certificate, view), ...renewalProblems(certificate, view)];
  }));
}

function ownerProblems(certificate: KubeObject): string[] {
  const patch = '--type=merge -p \'{"metadata":{"ownerReferences":null}}\'';
  return listOf(certificate.metadata.ownerReferences).filter(({ kind }) => kind === 'Ingress').map(({ name }) =>
    `${titleOf(certificate)} belongs to the Ingress "${name}", and would be deleted with it. Release it with: kubectl patch certificate ${locate(certificate)} ${patch}`);
}

/** Once traffic has moved, a challenge that only an Ingress answers fails. */
function solverProblems(certificate: KubeObject, view: ClusterView): string[] {
  const { metadata, spec: { issuerRef: { name, kind = 'Issuer', group = CERT_MANAGER_GROUP } } } = certificate;
  const issuer = view.find(kind, kind === 'Issuer' ? metadata.namespace : undefined, name);
  if (!issuer) {
    return group === CERT_MANAGER_GROUP ? [`${titleOf(certificate)} names the ${kind} "${name}", which does not exist. Apply it.`] : [];
  }
  const labels = { ...metadata.labels, ...metadata.labels?.[SOLVER_LABEL] && { [SOLVER_LABEL]: Solver.GATEWAY } };
  const survives = ({ selector, dns01, http01 }: any): boolean => Boolean(dns01 ?? http01?.gatewayHTTPRoute)
    && Object.entries(selector?.matchLabels ?? {}).every(([key, value]) => labels[key] === value);
  return !issuer.spec.acme || listOf(issuer.spec.acme.solvers).some(survives)
    ? [] : [`${titleOf(issuer)} has no Gateway or DNS solver for ${titleOf(certificate)}, so renewal would fail after the cutover. Add a gatewayHTTPRoute solver that matches the label ${SOLVER_LABEL}=${Solver.GATEWAY}.`];
}

/**
 * cert-manager copies a Certificate's labels to each request that it makes. So the request for the current revision has
 * the solver label only if it was made since the handover, and has its present value only if that solver answered.
 */
function renewalProblems(certificate: KubeObject, view: ClusterView): string[] {
  const { metadata, status } = certificate;
  const solver = metadata.labels?.[SOLVER_LABEL];
  const request = view.all('CertificateRequest').find(({ metadata: { namespace, annotations } }) => namespace === metadata.namespace
    && annotations?.[`${CERT_MANAGER_GROUP}/certificate-name`] === metadata.name
    && annotations[`${CERT_MANAGER_GROUP}/certificate-revision`] === String(status?.revision));
  const label = request?.metadata.labels?.[SOLVER_LABEL];
  // A renewal through the Gateway shows the handover too, for an app that has gone back.
  return !solver || label === solver || label === Solver.GATEWAY
    ? [] : [`${titleOf(certificate)} has not been renewed since ${label ? 'its challenges moved to the Gateway' : 'the handover'}. Force a renewal with: cmctl renew ${locate(certificate)}`];
}

function locate({ metadata }: KubeObject): string {
  return `-n ${metadata.namespace} ${metadata.name}`;
}
