{{- define "texts"}}{type: array, items: {type: string}}{{end}}
{{- define "reference"}}{type: object, properties: {name: {type: string}, key: {type: string}}}{{end}}
{{- define "spec"}}
{{.}}type: object
{{.}}properties:
{{.}}  files:
{{.}}    type: array
{{.}}    items:
{{.}}      type: object
{{.}}      properties:
{{.}}        path: {type: string}
{{.}}        owner: {type: string}
{{.}}        permissions: {type: string}
{{.}}        encoding: {type: string, enum: [base64]}
{{.}}        content: {type: string}
{{.}}        contentFrom:
{{.}}          type: object
{{.}}          properties:
{{.}}            secret: {{template "reference"}}
{{- $indent := .}}{{range list "proxy" "mirrors" "logins"}}
{{$indent}}  {{.}}:
{{$indent}}    type: object
{{$indent}}    additionalProperties:
{{$indent}}      type: object
{{$indent}}      properties:
{{$indent}}        value: {type: string}
{{$indent}}        secretRef: {{template "reference"}}
{{- end}}
{{.}}  noProxy: {{template "texts"}}
{{.}}  certificates: {{template "texts"}}
{{.}}  timeServers: {{template "texts"}}
{{.}}  labels: {type: object, additionalProperties: {type: string}}
{{.}}  taints:
{{.}}    type: array
{{.}}    items: {type: object, properties: {key: {type: string}, value: {type: string}, effect: {type: string}}}
{{- end -}}
{{template "namespace" .}}
{{- range $suffix := list "" "Template"}}{{$kind := print $.Kind "Config" $suffix}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{plural $kind}}.bootstrap.cluster.x-k8s.io
{{template "labels" $}}
    # Under contract v1beta2, core is to use this API version.
    cluster.x-k8s.io/v1beta2: v1alpha1
spec:
  group: bootstrap.cluster.x-k8s.io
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
            {{- if $suffix}}
              type: object
              properties:
                template:
                  type: object
                  properties:
                    spec:{{template "spec" "                      "}}
            {{- else}}{{template "spec" "              "}}
            status:
              type: object
              properties:
                dataSecretName: {type: string}
                initialization:
                  type: object
                  properties:
                    dataSecretCreated: {type: boolean}
                {{template "conditions"}}
            {{- end}}
{{- end}}
{{template "role" .}}
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [{{plural (print .Kind "Config")}}, {{plural (print .Kind "Config")}}/status]
    verbs: [get, list, watch, patch, update]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machines]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create]
{{template "manager" .}}
