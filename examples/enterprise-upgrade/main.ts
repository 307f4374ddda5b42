// HAProxy Enterprise on its way from 3.0 to 3.2. The pods need registry credentials in the Secret "hapee-registry".
import { readFileSync } from 'fs';
import { App, Chart, Duration } from 'cdk8s';
import { HaproxyDeployment, HaproxySeries } from 'cdk8s-haproxy';

const app = new App();
const chart = new Chart(app, 'enterprise-upgrade');

new HaproxyDeployment(chart, 'Proxy', {
  name: 'postgres',
  enterprise: true,
  series: HaproxySeries.V3_2,
  upgradingFrom: HaproxySeries.V3_0,
  imagePullSecrets: ['hapee-registry'],
  config: readFileSync('haproxy.cfg', 'utf8'),
  ports: [{ name: 'postgres', port: 5432 }],
  hardStopAfter: Duration.minutes(5),
});

app.synth();
