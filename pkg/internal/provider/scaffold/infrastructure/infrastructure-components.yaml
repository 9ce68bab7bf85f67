{{template "namespace" .}}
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
                {{template "conditions"}}
              {{- end}}
{{- end}}{{end}}
{{template "role" .}}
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
{{template "manager" .}}
