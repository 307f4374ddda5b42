// The smallest deployment: two HAProxy pods behind a Service, in the namespace that you apply it to.
import { readFileSync } from 'fs';
import { App, Chart } from 'cdk8s';
import { HaproxyDeployment } from 'cdk8s-haproxy';

const app = new App();
const chart = new Chart(app, 'hello');

new HaproxyDeployment(chart, 'Proxy', {
  name: 'hello',
  config: readFileSync('haproxy.cfg', 'utf8'),
  ports: [{ name: 'http', port: 80, containerPort: 8080 }],
});

app.synth();
