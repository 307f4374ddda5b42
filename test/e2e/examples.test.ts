import { existsSync, readdirSync } from 'fs';
import { join } from 'path';
import { canInstallGatewayApi, kubectl, Namespace, STRICTLY, useCertManagerCrds, useGatewayApi } from './support/cluster';
import { PROJECT } from '../support/files';
import { eventually } from '../support/http';

const manifestsOf = (example: string) => join(PROJECT, 'examples', example, 'dist');
const examples = readdirSync(join(PROJECT, 'examples')).filter((name) => existsSync(join(PROJECT, 'examples', name, 'cdk8s.yaml')));

useGatewayApi(canInstallGatewayApi('1.5') ? '1.5' : '1.4');
useCertManagerCrds();
const namespace = Namespace.forTests('examples');

/** For objects that name no namespace. The others may not be applied with --namespace. */
const inNamespace = (example: string) => (['hello', 'enterprise-upgrade'].includes(example) ? ['--namespace', namespace.name] : []);

describe.each(examples)('the %s example', (example) => {
  const files = [...inNamespace(example), '-f', manifestsOf(example)];
  afterAll(() => kubectl(['delete', '--wait=false', ...files]));

  test('applies with strict validation, and then shows no diff', async () => {
    expect(await kubectl(['apply', ...STRICTLY, ...files])).toContain(' created');
    expect(await kubectl(['diff', ...files])).toBe('');
  });

  if (example === 'hello') {
    test('serves', async () => {
      await namespace.rolledOut('hello');
      expect(await eventually(() => kubectl(['get', '--raw', `/api/v1/namespaces/${namespace.name}/services/hello:http/proxy/`]))).toMatch(/^Hello from hello-/);
    });
  }
});
