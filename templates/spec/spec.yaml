# yaml-language-server: $schema=node_modules/cdk8s-haproxy/spec.schema.json
#
# "npm run synth" writes dist. After "kubectl apply -f dist", try it:
#   kubectl port-forward -n hello service/edge 8080:80
#   curl -H 'Host: hello.example.com' http://localhost:8080
specVersion: 1
chart: { name: app, namespace: hello }
constructs:
  - id: Namespace
    kind: KubeNamespace
    props: { metadata: { name: hello } }

  # HAProxy with a config of your own. Here it stands in for an app.
  - id: Hello
    kind: HaproxyDeployment
    props:
      name: hello
      config: { fromFile: haproxy.cfg }
      ports: [{ name: http, port: 80, containerPort: 8080 }]

  # HAProxy with a config that is generated from its routes.
  - id: Edge
    kind: HaproxyEdge
    props: { name: edge, httpsByDefault: false }

  # For an HTTPRoute or an Ingress, only `via` changes: see PlatformGateway and HaproxyIngressController.
  - id: Route
    kind: AppRoute
    props:
      via: Edge
      name: hello
      hosts: [hello.example.com]
      rules:
        - backends: [{ service: hello, port: 80 }]
