apiVersion: run.tanzu.vmware.com/v1alpha2
default:
  k8sVersion: v1.23.8+vmware.2-tkg.1
release:
  version: v1.6.0
components:
  tanzu-framework:
    - version: v0.25.0
      images:
        providerTemplateImage: {imagePath: tanzu_core/provider/provider-templates, tag: v0.25.0-6-g69f03af9}
  controllers:
    - version: v1.5.3
      images:
        manager: {imagePath: capi/manager, tag: v1.5.3_corp.1}
imageConfig:
  imageRepository: registry.example/tkg
tkr-bom:
  imagePath: tkr-bom
