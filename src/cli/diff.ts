import { Command, Option } from 'commander';
import { exitCodeOf, printJson } from './options';
import { loadRouting, viaOption, withRoutingOptions } from './routing-options';
import type { Dialect } from '../analysis/routers/router';
import type { Routing, RoutingOptions } from '../analysis/routing';

interface Options extends RoutingOptions {
  readonly oldVia?: Dialect;
  readonly newVia?: Dialect;
  readonly accept?: string;
  readonly json?: boolean;
  readonly markdown?: boolean;
}

export function diffCommand(): Command {
  return withRoutingOptions(new Command('diff')
    .description('show which requests two sets of files would treat differently')
    .argument('<old>', 'manifests or a haproxy.cfg: a file, a folder or - for standard input')
    .argument('<new>', 'the same')
    .addOption(viaOption('--old-via', 'compare only these routers of the old files'))
    .addOption(viaOption('--new-via', 'compare only these routers of the new files')))
    .option('--accept <file>', 'a file with the ID of a known difference on each line')
    .option('--json', 'print JSON')
    .addOption(new Option('--markdown', 'print Markdown, for a pull request').conflicts('json'))
    .action(run);
}

async function run(oldPath: string, newPath: string, options: Options): Promise<void> {
  const [{ chooseRouters }, { compareRoutings }, { asMarkdown, asText, readAccepted, reportOf }] = await Promise.all([
    import('../analysis/routing.js'), import('../analysis/diff/compare.js'), import('../analysis/diff/report.js'),
  ]);
  const accepted = options.accept ? readAccepted(options.accept) : [];
  const load = async (path: string, via?: Dialect): Promise<Routing> => {
    const routing = await loadRouting([path], options);
    return { ...routing, routers: chooseRouters(routing, [path], via) };
  };
  const report = reportOf(compareRoutings(await load(oldPath, options.oldVia), await load(newPath, options.newVia)), accepted);

  report.stale.forEach((id) => console.error(`${options.accept} has "${id}", which is no difference any more. Remove it.`));
  if (options.json) {
    printJson(report);
  } else {
    console.log(options.markdown ? asMarkdown(report) : asText(report));
  }
  process.exitCode = exitCodeOf(report);
}
