# What the provider's webhook refuses in the names of GKE clusters and their pools.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gcp-gke-cluster
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [gcpmanagedcontrolplanes]}
  validations:
  - expression: >-
      object.spec.?clusterName.orValue('').size() <= 40
    message: >-
      the provider's webhook takes a name of at most 40 characters.
      Fix: shorten it
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gcp-gke-pool
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [gcpmanagedmachinepools]}
  validations:
  - expression: >-
      object.spec.?nodePoolName.orValue(object.metadata.name).size() <= 40
    message: >-
      the provider's webhook takes a pool's name of at most 40 characters.
      Fix: set spec.nodePoolName
