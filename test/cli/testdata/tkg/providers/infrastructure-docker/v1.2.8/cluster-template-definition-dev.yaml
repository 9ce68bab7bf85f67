apiVersion: providers.tanzu.vmware.com/v1alpha1
kind: TemplateDefinition
spec:
  paths:
    - path: providers/ytt
    - path: bom
      filemark: text-plain
    - path: providers/config_default.yaml
