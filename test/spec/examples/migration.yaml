specVersion: 1
chart: { name: platform, namespace: traffic }
constructs:
  - { id: traffic, kind: KubeNamespace, props: { metadata: { name: traffic } } }
  - { id: retail, kind: KubeNamespace, props: { metadata: { name: retail } } }
  - id: Ingress
    kind: HaproxyIngressController
    props: { service: { serviceType: LoadBalancer } }
  - id: Gateway
    kind: PlatformGateway
    props: { name: platform, controller: Controller }
  - id: Controller
    kind: HaproxyUnifiedGateway
    props: { service: { serviceType: LoadBalancer }, gatewayApiVersion: 1.4 }
  - id: Issuer
    kind: AcmeClusterIssuer
    props: { name: acme, server: 'https://acme.example.com/directory', ingress: Ingress, gateway: Gateway }
---
specVersion: 1
chart: { name: retail, namespace: retail }
constructs:
  - id: Migration
    kind: IngressToGatewayMigration
    props:
      ingress: Ingress
      gateway: platform/Gateway
      externalDns: true
      stage: dual
      overrides: { blog: cutover }
  - id: Shop
    kind: AppRoute
    props:
      via: Migration
      name: shop
      hosts: [shop.example.com]
      annotations: { cert-manager.io/cluster-issuer: acme }
      tls: { secretName: shop-tls }
      rules:
        - { path: /api, backends: [{ service: api, port: 8080 }] }
        - backends: [{ service: web, port: 80 }]
  - id: Blog
    kind: AppRoute
    props: { via: Migration, name: blog, hosts: [blog.example.com], rules: [{ backends: [{ service: blog, port: 80 }] }] }
