apiVersion: v1
kind: Namespace
metadata:
  name: blog
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    haproxy.org/allow-list: 192.0.2.0/24
    haproxy.org/auth-secret: editors
    haproxy.org/auth-type: basic-auth
    haproxy.org/ssl-redirect: "true"
    haproxy.org/ssl-redirect-code: "302"
    haproxy.org/ssl-redirect-port: "443"
  labels:
    cdk8s-haproxy/route: blog
  name: blog-admin-259dce5685
  namespace: blog
spec:
  ingressClassName: haproxy
  rules:
    - host: blog.example.com
      http:
        paths:
          - backend:
              service:
                name: web
                port:
                  number: 80
            path: /admin
            pathType: Prefix
  tls:
    - hosts:
        - blog.example.com
      secretName: blog-tls
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    haproxy.org/path-rewrite: ^/search/?(.*)$ /\1
    haproxy.org/ssl-redirect: "true"
    haproxy.org/ssl-redirect-code: "302"
    haproxy.org/ssl-redirect-port: "443"
    haproxy.org/standalone-backend: "true"
    haproxy.org/timeout-server: 90s
  labels:
    cdk8s-haproxy/route: blog
  name: blog-search-2c513178ad
  namespace: blog
spec:
  ingressClassName: haproxy
  rules:
    - host: blog.example.com
      http:
        paths:
          - backend:
              service:
                name: search
                port:
                  number: 8080
            path: /search
            pathType: Prefix
  tls:
    - hosts:
        - blog.example.com
      secretName: blog-tls
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    haproxy.org/ssl-redirect: "true"
    haproxy.org/ssl-redirect-code: "302"
    haproxy.org/ssl-redirect-port: "443"
  labels:
    cdk8s-haproxy/route: blog
  name: blog
  namespace: blog
spec:
  ingressClassName: haproxy
  rules:
    - host: blog.example.com
      http:
        paths:
          - backend:
              service:
                name: web
                port:
                  number: 80
            path: /
            pathType: Prefix
  tls:
    - hosts:
        - blog.example.com
      secretName: blog-tls
