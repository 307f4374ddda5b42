// The routes of a values file, on this library's constructs.
const { App, Chart } = require('cdk8s');
const { AppRoute, PlatformGateway } = require('cdk8s-haproxy');

const [values, outdir] = process.argv.slice(2);
const app = new App({ outdir });
for (const { namespace, routes } of require(values).teams) {
  const chart = new Chart(app, namespace, { namespace });
  const via = PlatformGateway.fromAttributes(chart, 'Platform', { namespace: 'gateway-system', name: 'platform' });
  routes.forEach((route) => new AppRoute(chart, route.name, { via, ...route }));
}
app.synth();
