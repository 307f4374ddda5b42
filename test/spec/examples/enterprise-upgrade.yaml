specVersion: 1
chart: { name: enterprise-upgrade }
constructs:
  - id: Proxy
    kind: HaproxyDeployment
    props:
      name: postgres
      enterprise: true
      series: 3.2
      upgradingFrom: 3.0
      imagePullSecrets: [hapee-registry]
      config: { fromFile: ../../../examples/enterprise-upgrade/haproxy.cfg }
      ports: [{ name: postgres, port: 5432 }]
      hardStopAfter: 5m
