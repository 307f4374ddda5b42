// "npm run synth" writes dist. After "kubectl apply -f dist", try it:
//   kubectl port-forward -n hello service/edge 8080:80
//   curl -H 'Host: hello.example.com' http://localhost:8080
import { readFileSync } from 'fs';
import { App, Chart } from 'cdk8s';
import { k8s } from 'cdk8s-plus-30';
import { AppRoute, HaproxyDeployment, HaproxyEdge } from 'cdk8s-haproxy';

const app = new App();
const chart = new Chart(app, 'app', { namespace: 'hello' });
new k8s.KubeNamespace(chart, 'Namespace', { metadata: { name: 'hello' } });

// HAProxy with a config of your own. Here it stands in for an app.
new HaproxyDeployment(chart, 'Hello', {
  name: 'hello',
  config: readFileSync('haproxy.cfg', 'utf8'),
  ports: [{ name: 'http', port: 80, containerPort: 8080 }],
});

// HAProxy with a config that is generated from its routes.
const edge = new HaproxyEdge(chart, 'Edge', { name: 'edge', httpsByDefault: false });

// For an HTTPRoute or an Ingress, only `via` changes: see PlatformGateway and HaproxyIngressController.
new AppRoute(chart, 'Route', {
  via: edge,
  name: 'hello',
  hosts: ['hello.example.com'],
  rules: [{ backends: [{ service: 'hello', port: 80 }] }],
});

app.synth();
