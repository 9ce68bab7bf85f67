# What the provider's webhook and AWS refuse in a cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: aws-cluster
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [awsclusters]}
  validations:
  - expression: >-
      object.spec.?region.orValue('').matches('^[a-z]+(-[a-z]+)+-[0-9]+$')
    message: >-
      the controller could reach no AWS endpoint without the code of a region.
      Fix: give one, such as eu-west-1, and no zone's letter
  - expression: >-
      object.spec.?sshKeyName.orValue('').matches('^([!-~]([ -~]{0,253}[!-~])?)?$') &&
      !object.spec.?sshKeyName.orValue('').matches('^ssh-\\S+ AAAA')
    message: >-
      this must name an EC2 key pair, in at most 255 ASCII characters with no space at either end.
      Fix: give the key pair's name, and not the key
  - expression: >-
      object.spec.?additionalTags.orValue({}).all(key,
        key.size() <= 128 && !key.startsWith('aws:') && object.spec.additionalTags[key].size() <= 256)
    message: >-
      the provider's webhook refuses a tag that starts with aws:, a key over 128 characters and a value over 256.
      Fix: rename or shorten the tag
  - expression: >-
      object.spec.?network.?vpc.?id.hasValue() ||
      object.spec.?network.?vpc.?cidrBlock.orValue('/16').matches('/(1[6-9]|2[0-8])$')
    message: >-
      spec.network.vpc.cidrBlock: AWS makes a VPC only from a /16 to a /28.
      Fix: choose a range of such a size
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: aws-eks-cluster
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [awsmanagedcontrolplanes]}
  validations:
  - expression: >-
      object.spec.?region.orValue('').matches('^[a-z]+(-[a-z]+)+-[0-9]+$')
    message: >-
      the controller could reach no AWS endpoint without the code of a region.
      Fix: give one, such as eu-west-1, and no zone's letter
