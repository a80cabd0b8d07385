---
# Source: shop/templates/ledger.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledger
  namespace: "shop"
  annotations:
spec:
  replicas: 3
  ordinals: {start: 1}
  serviceName: ledger
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger, version: 1.10}
    spec:
      affinity:
        podAffinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchExpressions:
                  - {key: app, operator: In, values: [ledger]}
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: topology.kubernetes.io/zone, operator: NotIn, values: [az3]}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {version: "1.10"}
      containers:
        - {name: ledger, image: example.org/ledger}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: ["ReadWriteOnce"]
        storageClassName: fast
        resources:
          requests:
            storage: "1500Mi"
---
# Source: shop/templates/budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ledger
  namespace: "shop"
spec:
  maxUnavailable: 25%
  selector:
    matchLabels: {app: ledger}
---
# Source: shop/templates/ingress.yaml
---
# What `kubectl get deployments,services -o yaml` prints.
apiVersion: v1
kind: List
metadata:
  resourceVersion: ""
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      creationTimestamp: "2026-01-05T10:00:00Z"
      generation: 4
      name: cart
      namespace: shop
      uid: 0a1b2c3d-0000-4000-8000-000000000001
    spec:
      progressDeadlineSeconds: 600
      replicas: 2
      selector:
        matchLabels: {app: cart}
      strategy: {type: RollingUpdate}
      template:
        metadata:
          creationTimestamp: null
          labels: {app: cart}
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {app: cart}
          containers:
            - {name: cart, image: example.org/cart, resources: {}}
          dnsPolicy: ClusterFirst
          nodeSelector:
            topology.kubernetes.io/zone: az3
          schedulerName: default-scheduler
          securityContext: {}
    status:
      availableReplicas: 2
  - apiVersion: v1
    kind: Service
    metadata: {name: cart, namespace: shop}
