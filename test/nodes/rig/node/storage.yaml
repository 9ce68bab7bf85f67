# kind warns about a node image without this manifest. Nothing provisions volumes of this class.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard}
provisioner: kubernetes.io/no-provisioner
