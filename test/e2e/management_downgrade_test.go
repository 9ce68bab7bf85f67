//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestRealProvidersGoBack takes gcp to a release with fewer kinds and fields, and vcd to one without its storage version.
func TestRealProvidersGoBack(t *testing.T) {
	t.Parallel()
	m := startManagement(t, harness.NewUser(t))
	s, user := smallProviders{management: m, t: t}, m.user.With(credentials...)
	current := m.bom("new.yaml", "infrastructure-vcd/v1.4.0-main")
	old := m.bom("old.yaml", "infrastructure-gcp/v1.11.2", "infrastructure-vcd/v1.3.2")
	user.LCM(applyProviders("gcp,vcd", "--bom", current)...)
	create := func(version, kind, name, spec string) {
		m.kubectl("create", "-f", user.Write("object.yaml", fmt.Sprintf(
			"{apiVersion: infrastructure.cluster.x-k8s.io/%s, kind: %s, metadata: {name: %s}, spec: %s}", version, kind, name, spec)))
	}
	create("v1beta1", "GCPCluster", "plain", "{project: p, region: r, network: {name: net}}")
	create("v1beta1", "GCPCluster", "walled", "{project: p, region: r, network: {firewall: {firewallRules: [{name: ssh}]}}}")
	create("v1beta1", "GCPMachinePool", "pool", "{instanceType: small}")
	create("v1beta3", "VCDMachineTemplate", "nodes", "{template: {spec: {catalog: c}}}")

	back, before := applyProviders("gcp,vcd", "--bom", old, "--allow-downgrade"), m.state()
	refusal := user.Refused("cannot read", back...).Stderr
	t.Log(refusal)
	harness.Contains(t, refusal, "spec.network.firewall.firewallRules", "GCPCluster default/walled", "GCPMachinePool default/pool",
		"v1beta3", "VCDMachineTemplate default/nodes")
	if strings.Contains(refusal, "default/plain") || strings.Contains(refusal, "vcdclusters") || m.state() != before {
		t.Errorf("the refusal names too much, or has changed the cluster:\n%s", refusal)
	}

	m.kubectl("delete", "gcpcluster/walled", "gcpmachinepool/pool", "vcdmachinetemplate/nodes")
	plain := func() string { return m.kubectl("get", "gcpcluster/plain", "-o", "jsonpath={.metadata.uid} {.spec}") }
	stored := plain()
	user.LCM(append(back, "--dry-run")...)
	s.equal("the cluster after a dry run", m.state(), before)
	hasRows(t, user.LCM(back...).Stdout, "infrastructure-gcp downgrade v1.12.0 v1.11.2", "infrastructure-vcd downgrade v1.4.0-main v1.3.2")
	s.equal("the object", plain(), stored)
	s.equal("the versions", m.kubectl("get", "crd/vcdmachines.infrastructure.cluster.x-k8s.io",
		"-o", "jsonpath={.spec.versions[*].name} {.status.storedVersions}"), `v1beta1 v1beta2 ["v1beta2"]`)
	hasRows(t, user.LCM(applyProviders("gcp,vcd", "--bom", old)...).Stdout, "infrastructure-gcp none", "infrastructure-vcd none")
	user.LCM(applyProviders("gcp,vcd", "--bom", current)...)
	s.equal("the object after an upgrade", plain(), stored)
}

// TestDowngradeDropsALeftoverVersion has an object that is still stored in a version which is no longer the storage version.
func TestDowngradeDropsALeftoverVersion(t *testing.T) {
	s := startSmallProviders(t)
	release := func(version, storage string, others ...string) {
		const item = "{name: %s, served: true, storage: %t, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, " +
			"properties: {spec: {type: object, properties: {size: {type: integer}%s}}, status: {type: object, properties: {%s}}}}}}"
		spec, status := "", ""
		if len(others) > 0 {
			spec, status = ", mode: {type: string, default: fast}", "seen: {type: boolean}"
		}
		versions := []string{fmt.Sprintf(item, storage, true, spec, status)}
		for _, name := range others {
			versions = append(versions, fmt.Sprintf(item, name, false, spec, status))
		}
		s.use(s.provider("one", version, "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "+
			"metadata: {name: disks.one.example.com}, spec: {group: one.example.com, names: {kind: Disk, plural: disks}, "+
			"scope: Namespaced, versions: ["+strings.Join(versions, ", ")+"]}}"))
	}
	release("v1.0.1", "v2", "v1")
	s.user.LCM(applyProviders("one")...)
	const disk = "{apiVersion: one.example.com/v2, kind: Disk, metadata: {name: a}, spec: {size: 3}}"
	s.kubectl("create", "-f", s.user.Write("disk.yaml", disk))
	s.kubectl("patch", "disk/a", "--subresource=status", "--type=merge", "-p", `{"status": {"seen": true}}`)
	release("v1.0.2", "v1", "v2")
	s.user.LCM(applyProviders("one")...)

	release("v1.0.0", "v1")
	harness.Contains(t, s.user.LCM(applyProviders("one", "--allow-downgrade")...).Stderr, "status.seen")
	s.equal("the stored versions", s.kubectl("get", "crd/disks.one.example.com", "-o", "jsonpath={.status.storedVersions}"), `["v1"]`)
	// An object that was left in v2 could not be read now.
	s.equal("the object", s.kubectl("get", "disks.v1.one.example.com", "-o", "jsonpath={.items[*].spec.size}"), "3")
	s.kubectl("apply", "--server-side", "-f", s.user.Write("disk.yaml", strings.Replace(disk, "/v2", "/v1", 1)))
	managers := s.kubectl("get", "disks.v1.one.example.com/a", "-o", "jsonpath={.metadata.managedFields}")
	if strings.Contains(managers, "/v2") {
		t.Errorf("the object has a manager in a version that is gone: %s", managers)
	}
}
