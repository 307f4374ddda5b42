import { setTimeout as sleep } from 'timers/promises';
import { EdgeFiles, textOf, wordsOf } from './edge-files';
import { MasterCli } from './master-cli';
import { REFUSED } from './probe';
import { smoke, SmokeOptions, SmokeResult } from './smoke';
import { edgeEndpoints, edgeListener, Endpoint, urlOf } from '../analysis/endpoints';
import { ROUTES_FILE } from '../edge/names';
import { CONFIG_FILE, parseConfig } from '../haproxy-cfg/parse';

/** Time for a new worker to resolve its names. */
const SECOND_TRY_MILLIS = 2500;

const LOOPBACK_OF_ANY: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

interface Options {
  readonly smokeTests: (host: string) => boolean;
  readonly timeoutMillis: number;
  readonly onStep: (step: string) => void;
}

/** Tests a change at the edge's own addresses. What failed before it does not count, or one dead app would block every change. */
export class EdgeSmokeTest {
  public static async prepare(before: EdgeFiles, after: EdgeFiles, options: Options): Promise<EdgeSmokeTest> {
    const endpoints = endpointsOf(after).filter(({ host }) => options.smokeTests(host));
    const [oldEndpoints, oldWords] = [endpointsOf(before), wordsOf([...before.values()].join('\n'))];
    const urls = new Set(endpoints.map(urlOf));
    // A hand-written config does not say what it serves, so there it is the hosts that it mentions, at the new addresses.
    const baseline = oldEndpoints.length > 0
      ? await smoke(oldEndpoints.filter((endpoint) => urls.has(urlOf(endpoint))), smokeOptions(before, options))
      : await smoke(endpoints.filter(({ host }) => oldWords.has(host)), smokeOptions(after, options));
    // Where the old config did not listen, the route is new.
    const problemsBefore = new Map(baseline.filter(({ problems }) => !problems.includes(REFUSED)).map(({ url, problems }) => [url, problems]));
    return new EdgeSmokeTest(endpoints, problemsBefore, smokeOptions(after, options), options.onStep);
  }

  private constructor(
    private readonly endpoints: Endpoint[],
    private readonly problemsBefore: Map<string, string[]>,
    private readonly options: SmokeOptions,
    private readonly onStep: Options['onStep'],
  ) {}

  public async run(master: MasterCli): Promise<{ results: SmokeResult[]; problems: string[] }> {
    if (this.endpoints.length === 0) {
      this.onStep('No smoke test: there are no generated routes to try.');
      return { results: [], problems: [] };
    }
    this.onStep(`Testing ${this.endpoints.length} routes.`);
    await master.awaitFirstChecks();
    const isBroken = ({ url, problems }: SmokeResult): boolean => gravity(problems) > gravity(this.problemsBefore.get(url) ?? []);
    const results = new Map((await smoke(this.endpoints, this.options)).map((result) => [result.url, result]));
    const suspects = this.endpoints.filter((endpoint) => isBroken(results.get(urlOf(endpoint))!));
    if (suspects.length > 0) {
      await sleep(SECOND_TRY_MILLIS);
      (await smoke(suspects, this.options)).forEach((result) => results.set(result.url, result));
    }
    return { results: [...results.values()], problems: [...results.values()].filter(isBroken).map(({ url, problems }) => `${url}: ${problems.join(', ')}.`) };
  }
}

/** A route with a bad certificate still answers, so it has something left to lose. */
function gravity(problems: string[]): number {
  return Math.max(0, ...problems.map((problem) => (problem.startsWith('the certificate ') ? 1 : 2)));
}

function endpointsOf(files: EdgeFiles): Endpoint[] {
  return edgeEndpoints(parseConfig(textOf(files, CONFIG_FILE)), textOf(files, ROUTES_FILE));
}

function smokeOptions(files: EdgeFiles, { timeoutMillis }: Options): SmokeOptions {
  const config = parseConfig(textOf(files, CONFIG_FILE));
  const [publicAddress, privateAddress] = [false, true].map((isPrivate) => edgeListener(config, 'https', isPrivate)?.host.replace(/[[\]]/g, ''));
  const reachable = (address: string | undefined): string => LOOPBACK_OF_ANY[address || '0.0.0.0'] ?? address;
  return { timeoutMillis, minDays: 0, destinationOf: ({ isPrivate }) => ({ address: reachable(isPrivate ? privateAddress : publicAddress) }) };
}
