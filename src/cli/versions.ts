import { Command } from 'commander';
import { printJson } from './options';
import { table } from './table';
import { CATALOGUE, COMMUNITY_REPOSITORY, DEFAULT_SERIES, ENTERPRISE_REPOSITORY } from '../versions/catalogue';
import { FEATURE_GATES, HaproxyFeature } from '../versions/series';

export function versionsCommand(): Command {
  return new Command('versions')
    .description('list the HAProxy series, their images and their features')
    .option('--json', 'print JSON')
    .action(printVersions);
}

function printVersions(options: { json?: boolean }): void {
  const series = CATALOGUE.map((entry) => ({
    name: entry.series.name,
    status: entry.status,
    default: entry.series === DEFAULT_SERIES,
    communityImage: `${COMMUNITY_REPOSITORY}:${entry.communityTag}`,
    enterpriseImage: entry.enterpriseTag ? `${ENTERPRISE_REPOSITORY}:${entry.enterpriseTag}` : null,
    features: Object.values(HaproxyFeature).filter((feature) => entry.series.supports(feature)),
  }));
  const features = Object.entries(FEATURE_GATES).map(([name, gate]) => ({ name, since: gate.since.name, otherwise: gate.otherwise ?? null }));

  if (options.json) {
    printJson({ series, features });
    return;
  }
  console.log(table([
    ['SERIES', 'STATUS', 'COMMUNITY IMAGE', 'ENTERPRISE IMAGE'],
    ...series.map((row) => [row.name, row.default ? `${row.status}, default` : row.status, row.communityImage, row.enterpriseImage ?? '-']),
  ]));
  console.log();
  console.log(table([
    ['FEATURE', 'SINCE', 'BEFORE THAT'],
    ...features.map((row) => [row.name, row.since, row.otherwise ?? '-']),
  ]));
}
