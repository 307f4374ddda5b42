import { StagedSpec } from './staged-spec';
import { error, Finding, warning } from '../../analysis/checks/finding';
import { IngressRouter } from '../../analysis/routers/ingress';
import { MOST_LISTENERS } from '../../gateway/listeners';
import { byIngress } from '../import/ingress/entries';
import { quoted, remarksOn } from '../import/ingress/findings';
import { classSettingsOf } from '../import/ingress/setting-names';
import { backendsOf } from '../import/ingress/source-ingress';
import { inOrder, Survey } from '../import/ingress/survey';
import { Remark } from '../import/trial';

/** The keys of the ConfigMap that become props of the routes or of the Gateway. */
const CARRIED = /^ssl-(?:redirect.*|certificate)$/;

/** All that the user should know beside the holds and the differences. */
export function planFindings({ findings, homeless, inventory }: Survey, spec: StagedSpec, router: IngressRouter, warnings: Remark[]): Finding[] {
  const { routed, props: { conversions, gateway } } = spec;
  const ofClass = (): string => routed[0].ingress.manifest.source;
  const leftBehind = Object.keys(classSettingsOf(router)).filter((key) => !CARRIED.test(key));
  const ofLibrary = byIngress(warnings, routed, ({ namespace }) => namespace);
  return inOrder([
    ...findings,
    ...conversions.filter(({ ingress }) => homeless.has(ingress)).map(({ ingress: { manifest, name } }) =>
      error('no-namespace', () => manifest.source,
        `Ingress ${name} names no namespace, and the plan has it in "default". Name its namespace with --namespace.`)),
    ...routed.flatMap((conversion) => {
      const { ingress } = conversion;
      return [
        ...remarksOn(conversion, inventory),
        ...ofLibrary.get(conversion)?.map((message) =>
          warning('approximate', () => ingress.manifest.source, `Ingress ${ingress.key}: ${message}`)) ?? [],
        ...backendsOf(ingress).flatMap(({ service, settings, manifest }) => {
          const names = Object.keys(settings).filter((name) => name !== 'timeout-server');
          return names.length > 0 ? warning('service-setting', () => manifest!.source,
            `Service ${ingress.namespace}/${service} has ${quoted(names)}, which the Gateway does not read.`) : [];
        }),
      ];
    }),
    ...routed.length > 0 && leftBehind.length > 0 ? [warning('class-setting', ofClass,
      `The ConfigMap of the class "${router.name}" has ${quoted(leftBehind)}, which the Gateway does not read.`)] : [],
    ...gateway.usesListenerSets(routed) ? [warning('listener-sets', ofClass,
      `The hosts need more than the ${MOST_LISTENERS} listeners of a Gateway, so the plan uses ListenerSets, at the same address. `
      + 'They need Gateway API 1.5, and an implementation that has them.')] : [],
  ]);
}
