apiVersion: gateway.networking.k8s.io/v1beta1
kind: ReferenceGrant
metadata:
  labels:
    cdk8s-haproxy/route: shop
  name: shop-tls
  namespace: shop
spec:
  from:
    - group: gateway.networking.k8s.io
      kind: Gateway
      namespace: gateway-system
  to:
    - group: ""
      kind: Secret
      name: shop-tls
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  labels:
    cdk8s-haproxy/route: shop
  name: shop-https-redirect
  namespace: shop
spec:
  hostnames:
    - shop.example.com
  parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: platform
      namespace: gateway-system
      sectionName: http
  rules:
    - filters:
        - requestRedirect:
            scheme: https
            statusCode: 302
          type: RequestRedirect
      matches:
        - headers:
            - name: x-canary
              type: Exact
              value: always
          path:
            type: PathPrefix
            value: /api
        - path:
            type: PathPrefix
            value: /api
        - path:
            type: PathPrefix
            value: /store
        - path:
            type: PathPrefix
            value: /
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  labels:
    cdk8s-haproxy/route: shop
  name: shop
  namespace: shop
spec:
  hostnames:
    - shop.example.com
  parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: platform
      namespace: gateway-system
      sectionName: https.shop.example.com
  rules:
    - backendRefs:
        - group: ""
          kind: Service
          name: api-next
          port: 8080
          weight: 1
      matches:
        - headers:
            - name: x-canary
              type: Exact
              value: always
          path:
            type: PathPrefix
            value: /api
    - backendRefs:
        - group: ""
          kind: Service
          name: api
          port: 8080
          weight: 9
        - group: ""
          kind: Service
          name: api-next
          port: 8080
          weight: 1
      matches:
        - path:
            type: PathPrefix
            value: /api
    - filters:
        - requestRedirect:
            path:
              replacePrefixMatch: /shop
              type: ReplacePrefixMatch
            statusCode: 301
          type: RequestRedirect
      matches:
        - path:
            type: PathPrefix
            value: /store
    - backendRefs:
        - group: ""
          kind: Service
          name: web
          port: 80
          weight: 1
      filters:
        - responseHeaderModifier:
            set:
              - name: X-Frame-Options
                value: DENY
          type: ResponseHeaderModifier
      matches:
        - path:
            type: PathPrefix
            value: /
