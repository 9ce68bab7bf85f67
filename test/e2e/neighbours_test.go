//go:build e2e

package e2e

import (
	"fmt"
)

// The stories of objects that something else than the manifest uses.

// tenantCRD takes a kind and its plural. No installed provider has an identity with a namespace, as Azure's has.
const tenantCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %[2]s.infrastructure.cluster.x-k8s.io, labels: {cluster.x-k8s.io/v1beta2: v1beta2}},
  spec: {group: infrastructure.cluster.x-k8s.io, scope: Namespaced, names: {kind: %[1]s, plural: %[2]s}, versions: [{name: v1beta2,
    served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

// tenantIdentity takes a namespace, a client's ID and its password.
const tenantIdentity = `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: TenantClusterIdentity, metadata: {name: account},
  spec: {clientID: %[2]s, clientSecret: {name: account-password, namespace: %[1]s}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: account-password}, stringData: {clientSecret: %[3]s}}`

// tenantCluster takes the namespace of the identity, and lives in another.
const tenantCluster = `{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s-far}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: TenantCluster, metadata: {name: tenant, namespace: %[1]s-far},
  spec: {identityRef: {kind: TenantClusterIdentity, name: account, namespace: %[1]s}}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: tenant, namespace: %[1]s-far},
  spec: {paused: true, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: TenantCluster, name: tenant}}}`

const handMadePool = `{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, metadata: {name: by-hand},
  spec: {template: {spec: {files: [{path: /etc/token, contentFrom: {secret: {name: token, key: word}}}]}}}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: by-hand},
  spec: {clusterName: demo, replicas: 0, selector: {}, template: {spec: {clusterName: demo, version: v1.33.1,
    bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: by-hand}},
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachineTemplate, name: demo-md-0}}}}}`

func (s *story) keepUsed() {
	for kind, plural := range map[string]string{"TenantCluster": "tenantclusters", "TenantClusterIdentity": "tenantclusteridentities"} {
		crd := s.Write("crd.yaml", fmt.Sprintf(tenantCRD, kind, plural))
		s.kubectl("create", "-f", crd)
		shows(s.User, "True", "get", "-f", crd, "-o", `jsonpath={.status.conditions[?(@.type=="Established")].status}`)
	}
	s.create("-w", "0")
	s.part("identity", (*story).keepIdentity)

	s.part("hand-made pool", func(s *story) {
		token := s.Write("token.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {word: a}}")
		s.LCM(s.on("upgrade", "--overlay", token)...)
		s.kubectl("create", "-f", s.Write("pool.yaml", handMadePool))
		s.LCM(s.with("apply", "-w", "0", "-y")...)
		s.wantExists("secret/token", true)
	})
	s.part("PodTemplate", func(s *story) {
		s.LCM(s.on("upgrade", "--overlay", s.Write("pod.yaml",
			"{apiVersion: v1, kind: PodTemplate, metadata: {name: job}, template: {spec: {containers: [{name: a, image: a}]}}}"))...)
		s.LCM(s.on("upgrade", "--remove-overlay", "pod.yaml", "--wait")...)
		s.wantExists("podtemplate/job", true)
		s.wantUnconfirmed(s.on("apply", "--reuse-values")...)
		s.LCM(s.on("apply", "--reuse-values", "-y")...)
		s.wantExists("podtemplate/job", false)
	})
}

// keepIdentity has a cluster of another namespace use demo's identity, and through that its Secret.
func (s *story) keepIdentity() {
	const identity, password = "tenantclusteridentity/account", "secret/account-password"
	apply := func(client, word string) []string {
		overlay := s.Write("identity.yaml", fmt.Sprintf(tenantIdentity, s.namespace, client, word))
		return s.with("apply", "-w", "0", "-y", "--overlay", overlay)
	}
	s.LCM(apply("first", "first")...)
	s.Run("kubectl", "create", "-f", s.Write("tenant.yaml", fmt.Sprintf(tenantCluster, s.namespace)))
	user := s.namespace + "-far/tenant"

	s.part("changed", func(s *story) { s.Refused(user, apply("second", "first")...) })
	s.part("its Secret changed", func(s *story) { s.Refused(user, apply("first", "second")...) })
	s.LCM(s.with("apply", "-w", "0", "-y")...)
	s.wantExists(identity, true)
	s.wantExists(password, true)

	s.Run("kubectl", "-n", s.namespace+"-far", "patch", "tenantcluster/tenant", "--type=merge", "-p", `{"spec": {"identityRef": null}}`)
	s.LCM(s.with("apply", "-w", "0", "-y")...)
	s.wantExists(identity, false)
	s.wantExists(password, false)
}

// dropShared has two clusters whose manifests hold the same ConfigMaps, which nothing refers to.
func (s *story) dropShared() {
	first, second := s.configMapOverlay("first"), s.configMapOverlay("second")
	apply := func(s *story, cluster string, overlays ...string) {
		s.t.Helper()
		s.LCM(forCluster(cluster, s.with("apply", append(overlays, "-w", "0", "-y")...))...)
	}
	apply(s, "other", first, second)
	apply(s, "demo", first, second)

	s.part("both drop it", func(s *story) {
		apply(s, "demo", second)
		s.wantExists("configmap/first", true)
		apply(s, "other", second)
		s.wantExists("configmap/first", false)
	})
	s.part("damaged record", func(s *story) {
		recordsWhole.Lock()
		defer recordsWhole.Unlock()
		whole := s.kubectl("get", "secret/other-lcm", "-o", "jsonpath={.data}")
		s.patch("secret/other-lcm", `{"stringData": {"record.v3.json.gz": "damaged"}}`)
		defer s.patch("secret/other-lcm", `{"data": `+whole+`}`)
		apply(s, "demo")
		s.wantExists("configmap/second", true)
	})
}
