apiVersion: apps/v1
kind: Deployment
metadata:
  name: wiki-web-c8f9cf00
  namespace: wiki
spec:
  minReadySeconds: 0
  progressDeadlineSeconds: 600
  replicas: 2
  selector:
    matchLabels:
      cdk8s.io/metadata.addr: wiki-Web-c8309c01
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        cdk8s.io/metadata.addr: wiki-Web-c8309c01
    spec:
      automountServiceAccountToken: false
      containers:
        - image: registry.example.com/wiki:2.0.1
          imagePullPolicy: Always
          name: main
          ports:
            - containerPort: 8080
          resources:
            limits:
              cpu: 1500m
              memory: 2048Mi
            requests:
              cpu: 1000m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            privileged: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
          startupProbe:
            failureThreshold: 3
            tcpSocket:
              port: 8080
      dnsPolicy: ClusterFirst
      hostNetwork: false
      restartPolicy: Always
      securityContext:
        fsGroupChangePolicy: Always
        runAsNonRoot: true
      setHostnameAsFQDN: false
      shareProcessNamespace: false
      terminationGracePeriodSeconds: 30
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: wiki
spec:
  externalIPs: []
  ports:
    - port: 8080
      targetPort: 8080
  selector:
    cdk8s.io/metadata.addr: wiki-Web-c8309c01
  type: ClusterIP
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  labels:
    cdk8s-haproxy/solver: ingress
  name: wiki-tls
  namespace: wiki
spec:
  dnsNames:
    - wiki.example.com
  issuerRef:
    group: cert-manager.io
    kind: ClusterIssuer
    name: acme
  secretName: wiki-tls
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    haproxy.org/allow-list: 192.0.2.0/24
    haproxy.org/ssl-redirect: "true"
    haproxy.org/ssl-redirect-code: "302"
    haproxy.org/ssl-redirect-port: "443"
  labels:
    cdk8s-haproxy/route: wiki
  name: wiki
  namespace: wiki
spec:
  ingressClassName: haproxy
  rules:
    - host: wiki.example.com
      http:
        paths:
          - backend:
              service:
                name: web
                port:
                  number: 8080
            path: /
            pathType: Prefix
  tls:
    - hosts:
        - wiki.example.com
      secretName: wiki-tls
