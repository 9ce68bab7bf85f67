//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// followFlux takes two clusters from creation to deletion with nothing but a folder, sops and Flux's code.
func (s *story) followFlux() {
	needTools(s.t, "flux-sync", "sops", "age-keygen")
	const (
		demo     = "- {CLUSTER_NAME: demo}\n"
		addon    = `CLUSTER_RESOURCES: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cni, namespace: kube-system}}"`
		retired  = "- {CLUSTER_NAME: retired, " + addon + "}\n"
		withPool = "- {CLUSTER_NAME: retired, " + addon + ", NODE_POOLS: [{name: batch, replicas: 1}]}\n"
	)
	s.Run("age-keygen", "-o", "age.key")
	s.Write(".sops.yaml", "creation_rules:\n- age: "+s.Run("age-keygen", "-y", "age.key").Stdout)
	s.User = s.With("SOPS_AGE_KEY_FILE="+s.Path("age.key"), "SOPS_DISABLE_VERSION_CHECK=true")

	s.generateFleet(demo+withPool, "first-password", "--layout", "gitops", "--secrets", "sops")
	s.syncFlux()
	first := s.awaitMachines(5, "demo", "retired")
	s.wantPassword("first-password")
	if again := s.syncFlux(); strings.Contains(again, " configured") {
		s.t.Errorf("Flux and the controllers fight over a field:\n%s", again)
	}

	s.generateFleet(demo+retired, "first-password")
	s.syncFlux()
	maps.DeleteFunc(first, func(name string, _ types.UID) bool { return strings.HasPrefix(name, "retired-batch-") })
	s.wantSameMachines(first, s.awaitMachines(4, "demo", "retired"))
	s.awaitDeletion("retired-batch", "")

	s.generateFleet(demo+retired, "second-password")
	s.syncFlux()
	s.awaitNewMachine(slices.Collect(maps.Keys(first)), "demo", "retired")
	second := s.awaitMachines(4, "demo", "retired")
	for name := range first {
		if second[name] != "" {
			s.t.Errorf("%s still has the first password", name)
		}
	}
	s.wantPassword("second-password")

	said := s.generateFleet(demo, "second-password")
	s.syncFlux()
	s.awaitDeletion("retired", said)
	maps.DeleteFunc(second, func(name string, _ types.UID) bool { return strings.HasPrefix(name, "retired-") })
	s.wantSameMachines(second, s.awaitMachines(2, "demo"))
	s.wantPassword("second-password")

	if s.plan == classPlan {
		// The templates of a class are pruned while its last cluster is still being deleted.
		said = s.generateFleet("[]", "second-password")
		s.syncFlux()
		s.awaitDeletion("", said)
	}
}

// generateFleet writes the folder, and returns what lcm said on stderr.
func (s *story) generateFleet(fleet, password string, more ...string) string {
	s.t.Helper()
	values := s.Write("shared.yaml", fmt.Sprintf("{ENABLE_MHC: true, REGISTRY_MIRROR: 'https://puller:%s@mirror.test'}", password))
	args := []string{"cluster", "generate", "--fleet", s.Write("fleet.yaml", fleet), "-f", values, "-n", s.namespace,
		"-i", "docker", "-p", s.plan, "--kubernetes-version", "v1.33.1", "--output-dir", "clusters", "--prune"}
	return s.LCM(append(args, more...)...).Stderr
}

// The patches of two Kustomizations that divide a folder. Flux applies a changed ClusterClass first and waits until it is
// reconciled, which it never is without its new templates. So those need a Kustomization that the other depends on.
const (
	templatesOnly = `
- target: {kind: Namespace|.*Template}
  patch: '{kind: Any, metadata: {name: any, labels: {apply-first: "true"}}}'
- target: {labelSelector: "!apply-first"}
  patch: '{kind: Any, metadata: {name: any}, $patch: delete}'`
	allButTemplates = `
- target: {kind: Namespace|.*Template}
  patch: '{kind: Any, metadata: {name: any}, $patch: delete}'`
)

// syncFlux applies and prunes the folder, and returns what happened to each object.
func (s *story) syncFlux() string {
	s.t.Helper()
	if s.plan != classPlan {
		return s.reconcile("clusters")
	}
	s.Write("templates/kustomization.yaml", "resources: [../clusters]\npatches:"+templatesOnly)
	s.Write("rest/kustomization.yaml", "resources: [../clusters]\npatches:"+allButTemplates)
	templates := s.reconcile("templates")
	return templates + s.reconcile("rest")
}

// reconcile plays the Kustomization of one folder. Like Flux it tries again after a failure.
func (s *story) reconcile(folder string) string {
	s.t.Helper()
	var result harness.Result
	eventually(s.t, func() error {
		result = s.Try("flux-sync", "-name", folder, "-inventory", folder+".inventory", folder)
		s.t.Log(result.Stdout, result.Stderr)
		if result.Code != 0 {
			return fmt.Errorf("flux-sync %s: %s", folder, result.Stderr)
		}
		return nil
	})
	return result.Stdout
}

// awaitMachines waits until the clusters are up to date and Available, and returns the UIDs of the namespace's machines by name.
func (s *story) awaitMachines(count int, clusters ...string) map[string]types.UID {
	s.t.Helper()
	for _, cluster := range clusters {
		for _, state := range []string{"up-to-date", "available"} {
			s.LCM("cluster", "wait", cluster, "-n", s.namespace, "--for", state, "--timeout", "15m")
		}
	}
	machines := map[string]types.UID{}
	eventually(s.t, func() error {
		clear(machines)
		for _, machine := range s.list("Machine") {
			machines[machine.GetName()] = machine.GetUID()
		}
		if len(machines) != count {
			return fmt.Errorf("want %d machines, and there are %v", count, machines)
		}
		return nil
	})
	return machines
}

func (s *story) wantSameMachines(want, got map[string]types.UID) {
	s.t.Helper()
	if !maps.Equal(got, want) {
		s.t.Errorf("the machines were %v, and are %v", want, got)
	}
}

// wantPassword wants the mirror's password in the bootstrap data of each machine, and in nothing that kustomize reads.
func (s *story) wantPassword(password string) {
	s.t.Helper()
	// containerd's config has it as the value of a header.
	header := base64.StdEncoding.EncodeToString([]byte("puller:" + password))
	hasPassword := func(text string) bool { return strings.Contains(text, password) || strings.Contains(text, header) }
	if hasPassword(s.Run("kubectl", "kustomize", "clusters").Stdout) {
		s.t.Error("the folder has the password in plain text")
	}
	const decoded = `go-template={{range .data}}{{base64decode .}}{{end}}`
	for _, config := range s.list("bootstrap/KubeadmConfig") {
		if hasPassword(asJSON(s.t, config.Object)) {
			s.t.Errorf("KubeadmConfig/%s has the password in plain text", config.GetName())
		}
		if data := s.kubectl("get", "secret", textAt(&config, "status.dataSecretName"), "-o", decoded); !hasPassword(data) {
			s.t.Errorf("%s boots without %s:\n%s", config.GetName(), password, data)
		}
	}
}

// awaitDeletion waits until the namespace has no object with a prefix in its name, but for those that lcm said may stay.
// Whatever it said, nothing that stands for a server or a network may stay.
func (s *story) awaitDeletion(prefix, said string) {
	s.t.Helper()
	resources := strings.Fields(s.kubectl("api-resources", "--namespaced", "--verbs=list", "-o", "name"))
	resources = slices.DeleteFunc(resources, func(resource string) bool { return !strings.HasSuffix(resource, "cluster.x-k8s.io") })
	all := strings.Join(append(resources, "secrets", "configmaps"), ",")
	mayStay := func(object *unstructured.Unstructured) bool {
		kind := object.GetKind()
		isInert := kind == "Secret" || kind == "ConfigMap" || kind == "ClusterClass" || strings.HasSuffix(kind, "Template")
		return isInert && object.GetDeletionTimestamp() == nil && strings.Contains(said, kind+"/"+object.GetName())
	}
	for _, cluster := range s.names("Cluster") {
		if strings.HasPrefix(cluster, prefix) {
			// On a timeout, the check below names what hangs.
			s.Try("kubectl", "wait", "-n", s.namespace, "cluster/"+cluster, "--for=delete", "--timeout=5m")
		}
	}
	eventually(s.t, func() error {
		var left []string
		list := &unstructured.UnstructuredList{}
		harness.Check(s.t, list.UnmarshalJSON([]byte(s.kubectl("get", all, "-o", "json"))))
		for _, object := range list.Items {
			if strings.HasPrefix(object.GetName(), prefix) && !mayStay(&object) {
				left = append(left, fmt.Sprintf("%s/%s, with finalizers %v", object.GetKind(), object.GetName(), object.GetFinalizers()))
			}
		}
		if len(left) > 0 {
			return fmt.Errorf("these are left:\n%s\nlcm said: %s", strings.Join(left, "\n"), said)
		}
		return nil
	})
}
