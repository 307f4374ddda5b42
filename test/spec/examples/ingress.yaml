specVersion: 1
chart:
  name: ingress
constructs:
  - id: Namespace
    kind: KubeNamespace
    props:
      metadata: { name: blog }
  - id: Blog
    kind: AppRoute
    props:
      via: Class
      name: blog
      namespace: blog
      hosts: [blog.example.com]
      tls: { secretName: blog-tls }
      rules:
        - path: /admin
          access: { allow: [192.0.2.0/24], basicAuth: { secretName: editors } }
          backends: &web [{ service: web, port: 80 }]
        - path: /search
          rewrite: { replacePrefix: / }
          timeouts: { backend: 1m30s }
          backends: [{ service: search, port: 8080 }]
        - backends: *web
  - id: Class
    kind: HaproxyIngressController.fromClassName
    props:
      className: haproxy
