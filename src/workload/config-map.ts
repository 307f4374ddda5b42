import { ApiObject } from 'cdk8s';
import { k8s } from 'cdk8s-plus-30';
import { Construct } from 'constructs';
import { Findings } from '../core/findings';
import { ANY_TEXT, textFormat } from '../core/formats';
import { Input } from '../core/input';
import { shortHash } from '../core/names';
import { addObject, fitsClientSideApply, Metadata } from '../core/objects';
import { HaproxyConfig, parseConfig } from '../haproxy-cfg/parse';

export const CONFIG_FILE = 'haproxy.cfg';

const CONFIG_MAP_BYTES = 1024 * 1024;

const FILE_NAME = textFormat(/^(?!haproxy\.cfg$)\w[\w.-]*$/, 253,
  `a file name other than "${CONFIG_FILE}", of letters, digits, dots, dashes and underscores, starting with no dot or dash`);
const HOW_TO_READ = "Pass the text of a haproxy.cfg, such as fs.readFileSync('haproxy.cfg', 'utf8').";

/** Parses the user's config. Messages do not quote it, because it may hold passwords. */
export function readConfig(input: Input<string | undefined>): HaproxyConfig | undefined {
  const text = input.required(HOW_TO_READ).check<string>((value) => typeof value === 'string', HOW_TO_READ);
  if (text === undefined || !isUsableText(text, input)) {
    return undefined;
  }
  const config = parseConfig(text);
  if (config.sections.length === 0) {
    input.findings.error(`${input.path} has no section such as "global" or "frontend" (HAProxy's keywords are in lower case). ${HOW_TO_READ}`);
    return undefined;
  }
  return config;
}

export function readFiles(input: Input<Record<string, string> | undefined>): Record<string, string> {
  return Object.fromEntries(input.entries(FILE_NAME).flatMap(([name, file]) => {
    const text = file.text(ANY_TEXT);
    // A byte order mark would become part of a map's first key, which then never matches.
    return text !== undefined && isUsableText(text, file) ? [[name, text.replace(/^\uFEFF/, '')]] : [];
  }));
}

/**
 * Adds the ConfigMap, named so that each ReplicaSet keeps a config that suits it: old pods can still restart while a
 * broken config stalls a rollout, and a rollback is whole.
 *
 * @param reloadingPods describes the pods, if they reload in place. The name then follows them and not the data, or
 * old pods would load a config meant for other ports, variables or another image. That includes what they bind:
 * `haproxy -c` cannot tell that an address is taken, and a reload that finds out refuses connections meanwhile.
 */
export function addConfigMap(
  scope: Construct, findings: Findings, metadata: Metadata, data: Record<string, string>, reloadingPods?: object,
): ApiObject {
  const bytes = Object.entries(data).reduce((sum, [name, text]) => sum + name.length + Buffer.byteLength(text), 0);
  if (bytes > CONFIG_MAP_BYTES) {
    findings.error(`config and files come to ${bytes} bytes, and a ConfigMap holds ${CONFIG_MAP_BYTES}. Mount the large files with volumes.`);
  } else if (!fitsClientSideApply({ data })) {
    findings.warn(`config and files come to ${bytes} bytes, too much for client-side apply. Use "kubectl apply --server-side", or ServerSideApply=true in Argo CD.`);
  }

  return addObject(scope, 'Config', findings, k8s.KubeConfigMap.manifest({
    metadata: {
      ...metadata,
      name: `${metadata.name}-config-${shortHash(JSON.stringify(reloadingPods ?? data))}`,
      // Old pods need the old ConfigMap until the rollout is done.
      annotations: { 'argocd.argoproj.io/sync-options': 'PruneLast=true', ...metadata.annotations },
    },
    immutable: reloadingPods ? undefined : true,
    data,
  }));
}

function isUsableText(text: string, input: Input<unknown>): boolean {
  if (text.length > CONFIG_MAP_BYTES) {
    input.findings.error(`${input.path} has ${text.length} characters, and a ConfigMap holds ${CONFIG_MAP_BYTES} bytes. Move its bulk into files that you mount with volumes.`);
    return false;
  }
  if (text.includes('\0')) {
    input.findings.error(`${input.path} has NUL characters, as a UTF-16 or binary file does. Save it as UTF-8.`);
    return false;
  }
  if (/-----BEGIN [A-Z ]*PRIVATE KEY-----/.test(text)) {
    input.findings.error(`${input.path} holds a private key, which must not go into Git or a ConfigMap. Put it in a Secret, and name that in tlsSecrets.`);
    return false;
  }
  return true;
}
