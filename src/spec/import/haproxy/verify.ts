import { Draft } from './assemble';
import { ConcreteRequest, urlOf, valueOf } from '../../../analysis/concrete-request';
import { Explorer } from '../../../analysis/diff/explore';
import { kindOfChange } from '../../../analysis/outcomes';
import { Outcome, Router, withoutPort } from '../../../analysis/routers/router';
import { routingOfFiles } from '../../../analysis/routing';
import { UserError } from '../../../core/user-error';
import { synthImported } from '../imported';

/** The files of a draft, or why there are none. */
export function synthDraft({ charts }: Draft): Map<string, Buffer> | UserError {
  try {
    return synthImported(charts);
  } catch (error) {
    if (error instanceof UserError) {
      return error;
    }
    throw error;
  }
}

/**
 * Why a draft must not be used, if it routes some request differently in a way that no finding announces.
 *
 * Rules that the model cannot decide are kept on both sides, so what happens when none of them applies is compared too.
 */
export function findFlaw(draft: Draft, original: Router): string | undefined {
  const files = synthDraft(draft);
  if (files instanceof UserError) {
    return `an edge would refuse its routes (${firstProblem(files)})`;
  }
  const [decrypted, passed] = [false, true].map((isPassthrough) =>
    new Set(draft.routes.filter((route) => Boolean(route.isPassthrough) === isPassthrough).flatMap(({ hosts }) => hosts)));
  const isAnnounced = ({ parts, tls }: ConcreteRequest, next: Outcome): boolean => {
    const [host, sni] = [valueOf(parts, 'host')!, valueOf(parts, 'sni')!];
    const tidy = withoutPort(host).toLowerCase().replace(/\.+$/, '');
    return (host !== tidy && decrypted.has(tidy))
      || (tls && next.status === 421)
      || (tls && sni !== sni.toLowerCase() && passed.has(sni.toLowerCase()));
  };

  let flaw: string | undefined;
  const explorer = new Explorer([original, routingOfFiles(files).routers[0]], (request, [old, next]) => {
    const kind = kindOfChange(old, next);
    if (kind === 'lost-restriction' || (kind && !isAnnounced(request, next))) {
      const url = urlOf({ ...request, parts: new Map([...request.parts].filter(([part]) => !part.startsWith('query:'))) });
      flaw ??= `as routes it would ${kind === 'lost-restriction' ? 'lift a restriction on' : 'change what happens to'} some requests for ${url}`;
    }
  });
  explorer.explore();
  return flaw ?? (explorer.isIncomplete ? 'it has too many classes of requests to compare' : undefined);
}

/** Without its place, which is in a spec that the user never sees. */
function firstProblem({ message }: UserError): string {
  return message.split('\n')[0].replace(/^.*?spec\.yaml(?::[0-9]+)*: /, '').replace(/\.$/, '');
}
