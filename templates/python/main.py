# "npm run synth" writes dist. After "kubectl apply -f dist", try it:
#   kubectl port-forward -n hello service/edge 8080:80
#   curl -H 'Host: hello.example.com' http://localhost:8080
from pathlib import Path

from cdk8s import App, Chart
from cdk8s_haproxy import AppRoute, HaproxyDeployment, HaproxyEdge, PublicPort, RouteBackend, RouteRule
from cdk8s_plus_30 import k8s

app = App()
chart = Chart(app, "app", namespace="hello")
k8s.KubeNamespace(chart, "Namespace", metadata=k8s.ObjectMeta(name="hello"))

# HAProxy with a config of your own. Here it stands in for an app.
HaproxyDeployment(
    chart,
    "Hello",
    name="hello",
    config=Path("haproxy.cfg").read_text(encoding="utf-8"),
    ports=[PublicPort(name="http", port=80, container_port=8080)],
)

# HAProxy with a config that is generated from its routes.
edge = HaproxyEdge(chart, "Edge", name="edge", https_by_default=False)

# For an HTTPRoute or an Ingress, only `via` changes: see PlatformGateway and HaproxyIngressController.
AppRoute(
    chart,
    "Route",
    via=edge,
    name="hello",
    hosts=["hello.example.com"],
    rules=[RouteRule(backends=[RouteBackend(service="hello", port=80)])],
)

app.synth()
