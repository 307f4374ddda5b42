specVersion: 1
chart: { name: production }
constructs:
  - id: Namespace
    kind: KubeNamespace
    props:
      metadata: { name: proxy, labels: { pod-security.kubernetes.io/enforce: restricted } }
  - id: Proxy
    kind: HaproxyDeployment
    props:
      name: proxy
      namespace: proxy
      series: 3.4
      config: { fromFile: ../../../examples/production/haproxy.cfg }
      files:
        hosts.map: { fromFile: ../../../examples/production/hosts.map }
      tlsSecrets: [example-com]
      onConfigChange: reload
      ports:
        - { name: http, port: 80, containerPort: 8080 }
        - { name: https, port: 443, containerPort: 8443 }
      service: { serviceType: LoadBalancer, externalTrafficPolicy: Local }
      resources: { cpu: { request: 500m }, memory: { limit: 1Gi } }
      autoscaling: { maxReplicas: 6 }
