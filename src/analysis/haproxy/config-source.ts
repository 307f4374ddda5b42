import { existsSync } from 'fs';
import { basename, dirname, join, resolve } from 'path';
import { groupBy } from '../../core/collections';
import { CONFIG_FILE, HaproxyConfig, parseConfig } from '../../haproxy-cfg/parse';
import { joinShares } from '../../workload/file-parts';
import { Inventory } from '../routers/inventory';
import { readText } from '../text-files';

/** A haproxy.cfg with the files that it names. */
export interface ConfigSource {
  readonly name: string;
  readonly config: HaproxyConfig;
  sourceOf(line: number): string;
  /** A map or a list, if it came with the config. */
  file(path: string): string | undefined;
}

/** It reads only beside the config, and never the machine's own /etc/haproxy, which may be someone else's. */
export function configInFile(path: string, text: string): ConfigSource {
  return {
    name: basename(path),
    config: parseConfig(text),
    sourceOf: (line) => `${path}:${line}`,
    file(name) {
      const folder = resolve(dirname(path));
      const found = [resolve(folder, name), join(folder, basename(name))].find((file) => file.startsWith(`${folder}/`) && existsSync(file));
      return found && readText(found);
    },
  };
}

export function configsInConfigMaps(inventory: Inventory): ConfigSource[] {
  const workloadOf = (name: string): string => name.replace(/-config-[0-9a-f]+(?:-[0-9]+)?$/, '');
  return groupBy(inventory.all('', 'ConfigMap'), ({ object }) => workloadOf(inventory.nameOf(object))).flatMap((shares): ConfigSource[] => {
    const files = joinShares(shares.map(({ object }) => object.data ?? {}));
    const [first] = shares;
    const inBlock = (line: number): string => first.sourceOf('data', CONFIG_FILE).replace(/[0-9]+$/, (start) => String(Number(start) + line));
    return !files[CONFIG_FILE] ? [] : [{
      name: workloadOf(inventory.nameOf(first.object)),
      config: parseConfig(files[CONFIG_FILE]),
      sourceOf: (line) => (first.object.data?.[CONFIG_FILE] ? inBlock(line) : `${first.source} (${CONFIG_FILE}:${line})`),
      file: (name) => (Object.hasOwn(files, basename(name)) ? files[basename(name)] : undefined),
    }];
  });
}
