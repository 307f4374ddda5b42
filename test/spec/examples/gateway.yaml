specVersion: 1
chart: { name: platform }
constructs:
  - { id: gateway-system, kind: KubeNamespace, props: { metadata: { name: gateway-system } } }
  - { id: shop, kind: KubeNamespace, props: { metadata: { name: shop } } }
  - id: Gateway
    kind: PlatformGateway
    props:
      name: platform
      namespace: gateway-system
      gatewayClassName: haproxy
      allowedNamespaces: { names: [shop] }
      listeners:
        - protocol: HTTP
        - { protocol: HTTPS, hostname: shop.example.com, secretName: shop-tls, secretNamespace: shop }
---
specVersion: 1
chart: { name: shop, namespace: shop }
constructs:
  - id: Platform
    kind: PlatformGateway.fromAttributes
    props: { namespace: gateway-system, name: platform }
  - id: Shop
    kind: AppRoute
    props:
      via: Platform
      name: shop
      hosts: [shop.example.com]
      tls: { secretName: shop-tls }
      rules:
        - { path: /api, headers: { x-canary: always }, backends: [{ service: api-next, port: 8080 }] }
        - path: /api
          backends:
            - &api { service: api, port: 8080, weight: 9 }
            - { <<: *api, service: api-next, weight: 1 }
        - { path: /store, redirect: { replacePrefix: /shop, statusCode: 301 } }
        - { backends: [{ service: web, port: 80 }], responseHeaders: { overwrite: { X-Frame-Options: DENY } } }
