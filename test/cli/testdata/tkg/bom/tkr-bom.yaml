release:
  version: v1.23.8+vmware.2-tkg.1
components:
  kubernetes:
    - version: v1.23.8+vmware.2
  kubernetes-sigs_kind:
    - images:
        kindNodeImage: {imagePath: kind/node, tag: v1.23.8}
imageConfig:
  imageRepository: registry.example/tkg
ova:
  - osinfo: {name: photon, version: "3", arch: amd64}
  - osinfo: {name: ubuntu, version: "20.04", arch: amd64}
ami:
  north:
    - {id: ami-amazon, osinfo: {name: amazon, version: "2", arch: amd64}}
    - {id: ami-ubuntu, osinfo: {name: ubuntu, version: "20.04", arch: amd64}}
