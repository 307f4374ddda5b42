specVersion: 1
chart: { name: hello }
constructs:
  - id: Proxy
    kind: HaproxyDeployment
    props:
      name: hello
      config: { fromFile: ../../../examples/hello/haproxy.cfg }
      ports: [{ name: http, port: 80, containerPort: 8080 }]
