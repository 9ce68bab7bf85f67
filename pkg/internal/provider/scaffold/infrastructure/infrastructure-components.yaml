{{- define "labels"}}  labels:
    cluster.x-k8s.io/provider: {{.Name}}{{end -}}
# Replace this file by the components of your own release when you have them.
apiVersion: v1
kind: Namespace
metadata:
  name: {{.Short}}-system
{{template "labels" .}}
{{- range $role := list "Cluster" "Machine"}}{{range $suffix := list "" "Template"}}{{$kind := print $.Kind $role $suffix}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{plural $kind}}.infrastructure.cluster.x-k8s.io
{{template "labels" $}}
    # Under contract v1beta2, core is to use this API version.
    cluster.x-k8s.io/v1beta2: v1alpha1
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: {{$kind}}
    listKind: {{$kind}}List
    plural: {{plural $kind}}
    categories: [cluster-api]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      {{- if not $suffix}}
      subresources:
        status: {}
      {{- end}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
              {{- if $suffix}}
                template:
                  type: object
                  properties:
                    spec:
                      type: object
                      properties:
                        {{if eq $role "Cluster"}}region{{else}}machineType{{end}}: {type: string}
              {{- else}}
              {{- if eq $role "Cluster"}}
                region: {type: string}
                controlPlaneEndpoint:
                  type: object
                  properties:
                    host: {type: string}
                    port: {type: integer}
              {{- else}}
                machineType: {type: string}
                providerID: {type: string}
              {{- end}}
            status:
              type: object
              properties:
                initialization:
                  type: object
                  properties:
                    provisioned: {type: boolean}
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer}
                      lastTransitionTime: {type: string, format: date-time}
              {{- end}}
{{- end}}{{end}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{.Short}}-manager
  namespace: {{.Short}}-system
{{template "labels" .}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{.Short}}-manager
{{template "labels" .}}
rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources:
    {{- range $role := list "Cluster" "Machine"}}
      - {{plural (print $.Kind $role)}}
      - {{plural (print $.Kind $role)}}/status
    {{- end}}
    verbs: [get, list, watch, patch, update]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machines]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{.Short}}-manager
{{template "labels" .}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{.Short}}-manager
subjects:
  - kind: ServiceAccount
    name: {{.Short}}-manager
    namespace: {{.Short}}-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{.Short}}-manager
  namespace: {{.Short}}-system
{{template "labels" .}}
spec:
  selector:
    matchLabels:
      app: {{.Short}}-manager
  template:
    metadata:
      labels:
        app: {{.Short}}-manager
    spec:
      serviceAccountName: {{.Short}}-manager
      containers:
        - name: manager
          image: registry.example/{{.Short}}/manager:v{{.Major}}.{{.Minor}}
