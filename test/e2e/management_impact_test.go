//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestProviderDowngrades(t *testing.T) {
	s := startSmallProviders(t)
	overlay := func(name, version, content string) string {
		dir := name + "-" + version
		s.user.Write(dir+"/overlays/components/overlay.yaml", content)
		return fmt.Sprintf("{name: overlay-%s, version: %s, source: ./%s}", name, version, dir)
	}
	const audit = "{apiVersion: v1, kind: ConfigMap, metadata: {name: audit, namespace: one-system}}"
	one, two := s.provider("one", "v1.0.1"), s.provider("two", "v1.0.0")
	s.use(one, two, overlay("audit", "v2.0.0", audit), overlay("idle", "v1.0.0", "#! nothing"))
	s.user.LCM(applyProviders("one,two")...)

	before := s.state()
	for want, entries := range map[string][]string{
		"made with overlay-audit v2.0.0, which the BOM lacks":             {one},
		"overlay-audit v2.0.0, and the BOM's v1.0.0 would be a downgrade": {one, overlay("audit", "v1.0.0", audit)},
		"the cluster has v1.0.1, and the BOM's v1.0.0 would be a downgrade": {
			s.provider("one", "v1.0.0"), overlay("audit", "v2.0.0", audit),
		},
	} {
		s.use(entries...)
		s.user.Refused(want, applyProviders("one", "-y", "--reset", "--force-conflicts")...)
	}
	s.equal("the cluster", s.state(), before)

	// Neither overlay changed this provider.
	s.use(s.provider("one", "v1.0.0"), two)
	s.user.LCM(applyProviders("two")...)
	hasRows(t, s.user.LCM(applyProviders("one", "--allow-downgrade")...).Stdout,
		"infrastructure-one downgrade v1.0.1 v1.0.0", "prune ConfigMap one-system/audit")
	hasRows(t, s.user.LCM(applyProviders("one")...).Stdout, "infrastructure-one none")

	s.use(s.provider("one", "v1.0.0-rc.1"))
	const file = "one-v1.0.0-rc.1/infrastructure-components.yaml"
	s.user.Write(file, strings.ReplaceAll(s.user.Read(file), "{name: v1,", "{name: v1beta1,"))
	s.kubectl("create", "-f", s.user.Write("object.yaml", "{apiVersion: one.example.com/v1, kind: TestCluster, metadata: {name: a}}"))
	s.user.Refused("lacks v1, the stored version of TestCluster default/a", applyProviders("one", "--allow-downgrade")...)
	s.kubectl("delete", "-f", "object.yaml")
	s.user.LCM(applyProviders("one", "--allow-downgrade")...)
	s.equal("the stored versions", s.kubectl("get", "crd/testclusters.one.example.com", "-o", "jsonpath={.status.storedVersions}"),
		`["v1beta1"]`)
}

func TestProviderPrunes(t *testing.T) {
	s := startSmallProviders(t)
	const (
		shared  = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: shared}}"
		dropped = "{apiVersion: v1, kind: ConfigMap, metadata: {name: dropped}}"
		fixed   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, immutable: true, data: {a: %s}}"
	)
	two := s.provider("two", "v1.0.0", shared)
	s.use(s.provider("one", "v1.0.0", shared, dropped, fmt.Sprintf(fixed, "b")), two)
	s.user.LCM(applyProviders("one,two")...)
	s.user.LCM(applyProviders("one")...)

	next := s.provider("one", "v1.0.1", fmt.Sprintf(fixed, "c"))
	s.use(next)
	s.kubectl("-n", "one-system", "label", "configmap/fixed", "--overwrite", "clusterctl.cluster.x-k8s.io=edited")
	s.user.Refused("ConfigMap one-system/fixed: metadata.labels.clusterctl", applyProviders("one")...)
	s.kubectl("-n", "one-system", "label", "configmap/fixed", "--overwrite", "clusterctl.cluster.x-k8s.io=")
	upgrade := s.user.LCM(applyProviders("one", "--force-conflicts")...)
	hasRows(t, upgrade.Stdout, "prune ConfigMap one-system/dropped", "replace ConfigMap one-system/fixed")
	harness.Contains(t, upgrade.Stderr, "deletes ConfigMap one-system/dropped", "ClusterRole/shared stays, since infrastructure-two has it")
	s.equal("the ConfigMaps", s.field("one", "configmaps", ".items[*].data.a} {.items[*].metadata.name"), "c fixed")

	// Without a record, as after clusterctl, the BOM says what the other provider has.
	s.kubectl("-n", "kube-system", "delete", "secret/lcm-providers")
	harness.Contains(t, s.user.LCM(applyProviders("one")...).Stderr, "infrastructure-two may have it too")
	s.use(next, two)
	harness.Contains(t, s.user.LCM(applyProviders("one")...).Stderr, "infrastructure-two has it too")

	s.user.LCM(applyProviders("two")...)
	s.kubectl("label", "clusterrole/shared", "--overwrite", "cluster.x-k8s.io/provider=infrastructure-one")
	s.user.LCM("management-cluster", "delete", "one")
	s.kubectl("get", "clusterrole/shared")
}

func TestProvidersShareANamespace(t *testing.T) {
	s := startSmallProviders(t)
	s.use(s.provider("one", "v1.0.0"), s.provider("two", "v1.0.0"))
	s.user.Write("two-v1.0.0/infrastructure-components.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: one-system}}")
	for range 2 {
		s.user.LCM(applyProviders("one,two")...)
	}
}
