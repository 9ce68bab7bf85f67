//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// editNodePool adds, resizes, changes and deletes a pool, and wants the other machines to stay.
func (s *story) editNodePool() {
	s.create()
	before := s.machines()
	pool := func(command string, more ...string) []string {
		args := []string{"cluster", "node-pool", command, "demo", "gpu", "-n", s.namespace, "-y", "--wait", "--timeout", "15m"}
		s.LCM(append(args, more...)...)
		all := s.machines()
		added := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(before, name) })
		if len(all)-len(added) != len(before) {
			s.t.Fatalf("%s %v replaced other machines: %v, then %v", command, more, before, all)
		}
		return added
	}
	first := pool("set", "--replicas", "1")
	if second := pool("set", "--replicas", "2"); len(first) != 1 || len(second) != 2 || !slices.Contains(second, first[0]) {
		s.t.Fatalf("the pool had %v, and then %v", first, second)
	}
	tainted := pool("set", "--replicas", "1", "--label", "team=ml", "--taint", "gpu=true:NoSchedule")
	if len(tainted) != 1 || tainted[0] == first[0] {
		s.t.Fatalf("the pool had %v, and with a taint %v", first, tainted)
	}
	harness.Contains(s.t, s.kubectl("get", "kubeadmconfigs", "-o", "yaml"), "team=ml", "key: gpu")
	hasRows(s.t, s.LCM("cluster", "node-pool", "list", "demo", "-n", s.namespace).Stdout, "gpu 1/1 v1.33.1", "md-0 1/1")
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
	if left := pool("delete"); len(left) > 0 {
		s.t.Errorf("the deleted pool has left %v", left)
	}
}

// stopFleet wants a change that never boots to reach only the first of ten clusters, however often it is run.
func (s *story) stopFleet() {
	var fleet strings.Builder
	for i := range 10 {
		// Only the first has workers, to spare the controllers.
		fmt.Fprintf(&fleet, "- {CLUSTER_NAME: c%d, WORKER_MACHINE_COUNT: %d}\n", i, 1-min(i, 1))
	}
	args := func(command string, more ...string) []string {
		return append([]string{"cluster", command, "--fleet", s.Write("fleet.yaml", fleet.String()), "-n", s.namespace, "-i", "docker",
			"-p", plainPlan, "--kubernetes-version", "v1.33.1"}, more...)
	}
	s.LCM(args("apply", "--max-parallel", "10", "--timeout", "15m")...)
	s.LCM(args("diff", "--exit-code")...)
	for range 2 {
		result := s.Try("lcm", args("apply", "--set", "WORKER_IMAGE=10h", "-y", "--timeout", "15s", "-o", "json")...)
		harness.Contains(s.t, result.Stderr, "9 of 10 clusters did not start")
		var outcomes []lcm.ClusterOutcome
		harness.Check(s.t, json.Unmarshal([]byte(result.Stdout), &outcomes))
		templates := s.kubectl("get", "devmachinetemplates", "-o", "yaml")
		if result.Code != 1 || outcomes[0].Outcome != "failed" || outcomes[9].Outcome != "not-started" ||
			strings.Count(templates, "startupDuration: 10h") != 1 {
			s.t.Fatalf("outcomes: %s\ntemplates: %s", result.Stdout, templates)
		}
	}
	s.LCM(args("apply", "-y", "--timeout", "15m")...)
	s.LCM(args("diff", "--exit-code")...)
}

// applyFolder changes a cluster with nothing but kubectl.
func (s *story) applyFolder() {
	apply := func(old []string, more ...string) []string {
		s.LCM(s.with("generate", append(more, "--output-dir", "clusters", "--layout", "gitops")...)...)
		// A Cluster's webhook may not yet know its class.
		eventually(s.t, func() error {
			if result := s.Try("kubectl", "apply", "-k", "clusters", "--server-side"); result.Code != 0 {
				return fmt.Errorf("%s", result.Stderr)
			}
			return nil
		})
		s.awaitNewMachine(old, "demo")
		s.LCM(s.on("wait")...)
		return s.machines()
	}
	before := apply(nil)
	after := apply(before, "--set", "NTP_SERVERS=ntp.example")
	if len(before) != 2 || len(after) != 2 || slices.ContainsFunc(after, func(name string) bool { return slices.Contains(before, name) }) {
		s.t.Errorf("the machines were %v, and are %v", before, after)
	}
	s.wantOnEveryMachine("ntp.example", true)
}

// TestEveryTemplateTakesAPool has a real API server judge the objects that a pool adds to each template of the corpus.
func TestEveryTemplateTakesAPool(t *testing.T) {
	t.Parallel()
	user, server := harness.NewUser(t), startAPIServer(t)
	server.installCRDs(user.With("LCM_BOM="+user.Write("bom.yaml", corpusBOM(t, fromFolder))),
		"-i", "aws,azure,docker,gcp,hetzner,openstack,vcd,vsphere", "-b", "rke2", "-c", "rke2")
	took := 0
	for _, r := range rows(t) {
		args := r.args(t, "--bom", r.bom(user, fromFolder), "--validate", "off")
		plain := read(t, corpus(t, "expected", r.String()+".yaml"))
		pools := "NODE_POOLS=[{name: extra, replicas: 4, labels: {node-role.kubernetes.io/a: b}}]"
		result := user.Try("lcm", append(args, "--set", pools)...)
		if hasWorkers := strings.Contains(plain, "\nkind: MachineDeployment\n") || strings.Contains(plain, "\nkind: MachinePool\n") ||
			strings.Contains(plain, "\n    workers:\n"); !hasWorkers {
			harness.Contains(t, result.Stderr, "the plan has no")
			continue
		}
		if result.Code != 0 || !strings.Contains(result.Stdout, "node-pool: extra") {
			t.Errorf("%s: %s", r, result.Stderr)
		}
		// The server has the CRDs of each provider's newest release, without those of vSphere's supervisor.
		if took++; !r.accepted || newestReleases(t)[r.provider].version != r.version {
			continue
		}
		for _, object := range harness.Objects(t, result.Stdout) {
			if object.GetName() == "demo-extra" || object.GetKind() == "Cluster" {
				if err := server.dryRun(t.Context(), object); err != nil && !meta.IsNoMatchError(err) {
					t.Errorf("%s: %v", r, err)
				}
			}
		}
	}
	if t.Logf("%d templates took a pool", took); took < 100 {
		t.Error("that is too few")
	}
}
