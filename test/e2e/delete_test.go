//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The stories of deleting a cluster.

func (s *story) refuseDeletion() {
	s.create("-w", "0", s.configMapOverlay("note"))
	wantRefusal := func(s *story, reason string) {
		s.t.Helper()
		s.wantUntouched(func() { s.Refused(reason, s.on("delete", "-y")...) })
	}

	s.part("no terminal", func(s *story) { s.wantUnconfirmed(s.on("delete")...) })
	s.part("declined", func(s *story) {
		s.wantUntouched(func() { s.wantExit(1, s.ask(s.on("delete")...).answer("n")) })
	})
	s.part("dry run", func(s *story) {
		s.wantUntouched(func() {
			plan := s.shownPlan(s.on("delete", "--dry-run")...)
			s.wantSameImpact("delete", plan.Machines, machineImpact{"delete", "KubeadmControlPlane", "demo-control-plane", 1})
			if !plan.deletes("Cluster", "demo") || !plan.deletes("ConfigMap", "note") {
				s.t.Errorf("the plan is %+v", plan)
			}
		})
	})
	s.part("protected", func(s *story) {
		s.LCM(s.on("upgrade", "--set", "DELETION_PROTECTION=true")...)
		harness.Contains(s.t, s.field("Cluster", "metadata.annotations"), `"lcm.cluster.x-k8s.io/deletion-protection":"true"`)
		wantRefusal(s, "protect")
		s.LCM(s.on("rollback", "1")...)
		wantRefusal(s, "protect")
		s.wantNoDiff(s.on("diff", "--reuse-values")...)
		s.LCM(s.on("upgrade", "--unset", "DELETION_PROTECTION")...)
		s.LCM(s.on("delete", "--dry-run")...)
	})
	s.part("itself", func(s *story) {
		node := s.Write("node.yaml", fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s}, spec: {providerID: %s}}",
			s.namespace, s.field("Machine", "spec.providerID")))
		s.kubectl("create", "-f", node)
		defer s.kubectl("delete", "-f", node)
		wantRefusal(s, "itself")
	})
	s.patch("cluster/demo", `{"spec": {"paused": true}}`)
	s.part("paused", func(s *story) { wantRefusal(s, "paused") })
	s.part("deleted while paused", func(s *story) {
		s.kubectl("delete", "cluster/demo", "--wait=false")
		harness.Contains(s.t, s.LCM("cluster", "list", "-n", s.namespace).Stdout, "Deleting")
	})
	s.patch("cluster/demo", `{"spec": {"paused": false}}`)
}

// furnish creates a cluster with a Secret, a ClusterResourceSet and a ConfigMap in another namespace, all its own, and with
// the ConfigMap shared. It returns the objects of its manifest that Cluster API does not delete ahead of the Cluster.
func (s *story) furnish(name string) []*unstructured.Unstructured {
	own := s.Write(name+".yaml", fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %[1]s-login}, stringData: {word: a}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s-far, namespace: %[2]s-far}}`, name, s.namespace))
	inputs := []string{"-w", "0", "--overlay", own, s.configMapOverlay("shared"),
		"--set", "CLUSTER_RESOURCES={apiVersion: v1, kind: ConfigMap, metadata: {name: cni, namespace: kube-system}}"}
	s.LCM(forCluster(name, s.with("apply", inputs...))...)
	objects := harness.Objects(s.t, s.LCM(forCluster(name, s.with("generate", inputs...))...).Stdout)
	return slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		return slices.Contains([]string{"Cluster", "DevCluster", "KubeadmControlPlane", "MachineDeployment"}, o.GetKind())
	})
}

// furnishPair creates the clusters demo and other, and waits for both.
func (s *story) furnishPair() (ofDemo, ofOther []*unstructured.Unstructured) {
	ofDemo, ofOther = s.furnish("demo"), s.furnish("other")
	s.LCM(s.on("wait")...)
	s.LCM(forCluster("other", s.on("wait"))...)
	return ofDemo, ofOther
}

// remaining names those of some objects that the server has, and is not deleting unless withDeleting.
func (s *story) remaining(objects []*unstructured.Unstructured, withDeleting bool) (names []string) {
	s.t.Helper()
	for _, wanted := range objects {
		live := object(wanted.GetAPIVersion(), wanted.GetKind())
		err := s.m.Get(s.t.Context(), client.ObjectKeyFromObject(wanted), live)
		if apierrors.IsNotFound(err) {
			continue
		}
		harness.Check(s.t, err)
		if withDeleting || live.GetDeletionTimestamp() == nil {
			names = append(names, live.GetKind()+"/"+live.GetName())
		}
	}
	return names
}

func (s *story) wantIntact(objects []*unstructured.Unstructured) {
	s.t.Helper()
	if left := s.remaining(objects, false); len(left) != len(objects) {
		s.t.Errorf("of %d objects only these are left: %v", len(objects), left)
	}
}

// wantCollected gives the garbage collector time.
func (s *story) wantCollected(objects []*unstructured.Unstructured) {
	s.t.Helper()
	eventually(s.t, func() error {
		if left := s.remaining(objects, true); len(left) > 0 {
			return fmt.Errorf("there are still %v", left)
		}
		return nil
	})
}

// recordsWhole is locked while a story has damaged a record, which counts as a use of what other stories keep in a second namespace.
var recordsWhole sync.RWMutex

// hold is a finalizer that keeps the Cluster demo after Cluster API is done with it, and is then the only one.
const hold = "example.com/hold"

func (s *story) holdDeletion() {
	s.kubectl("patch", "cluster/demo", "--type=json", "-p", `[{"op": "add", "path": "/metadata/finalizers/-", "value": "`+hold+`"}]`)
}

func (s *story) awaitHeldDeletion() {
	shows(s.User, "Deleting", "-n", s.namespace, "get", "cluster/demo", "-o", "jsonpath={.status.phase}")
	s.kubectl("wait", "cluster/demo", "--for=jsonpath={.metadata.finalizers[0]}="+hold, "--timeout=15m")
}

// deleteInTurn deletes two clusters that share objects: the first without --wait, the second with it.
func (s *story) deleteInTurn() {
	ofDemo, ofOther := s.furnishPair()
	recordsWhole.RLock()
	defer recordsWhole.RUnlock()
	isShared := func(o *unstructured.Unstructured) bool {
		return slices.ContainsFunc(ofOther, func(other *unstructured.Unstructured) bool {
			return other.GetKind() == o.GetKind() && other.GetName() == o.GetName()
		})
	}

	s.part("plan", func(s *story) {
		plan := s.shownPlan(s.on("delete", "--dry-run")...)
		for _, o := range ofDemo {
			kind, name := o.GetKind(), o.GetName()
			if plan.keeps(kind, name) != isShared(o) || plan.deletes(kind, name) == isShared(o) {
				s.t.Errorf("%s/%s is shared: %v, and the plan is %+v", kind, name, isShared(o), plan)
			}
		}
	})
	s.part("first", func(s *story) {
		s.holdDeletion()
		deletion := s.launch(nil, s.on("delete", "-y")...)
		s.awaitHeldDeletion()
		s.wantIntact(ofDemo)
		s.patch("cluster/demo", `{"metadata": {"finalizers": null}}`)
		s.wantExit(0, deletion.result(runPatience))
		s.wantCollected(slices.DeleteFunc(slices.Clone(ofDemo), isShared))
	})
	s.part("last", func(s *story) {
		s.wantIntact(ofOther)
		s.LCM(forCluster("other", s.on("delete", "-y", "--wait"))...)
		s.wantCollected(ofOther)
	})
}

// deleteTogether deletes a cluster while another, with which it shares objects, is being deleted.
func (s *story) deleteTogether() {
	objects := slices.Concat(s.furnishPair())
	recordsWhole.RLock()
	defer recordsWhole.RUnlock()
	s.holdDeletion()
	first := s.launch(nil, s.on("delete", "-y")...)
	s.awaitHeldDeletion()
	second := s.launch(nil, forCluster("other", s.on("delete", "-y"))...)
	s.kubectl("wait", "--for=delete", "cluster/other", "--timeout=15m")
	s.patch("cluster/demo", `{"metadata": {"finalizers": null}}`)
	s.wantExit(0, first.result(runPatience))
	s.wantExit(0, second.result(runPatience))
	s.wantCollected(objects)
}

// keepPayloads deletes two add-ons whose ConfigMaps someone else made: one by a change, and one with the cluster.
func (s *story) keepPayloads() {
	var overlays []string
	for _, name := range []string{"first", "second"} {
		payload := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}}", name)
		overlays = append(overlays, "--overlay="+s.Write(name+".yaml", fmt.Sprintf(`
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {name: %[1]s}
spec:
  clusterSelector: {matchExpressions: [{key: absent, operator: DoesNotExist}]}
  resources: [{kind: ConfigMap, name: %[1]s}]`, name)))
		s.Try("kubectl", "create", "namespace", s.namespace)
		s.kubectl("create", "configmap", name, "--from-literal=payload="+payload)
	}
	s.create("-w", "0", overlays[0], overlays[1])
	for _, name := range []string{"first", "second"} {
		shows(s.User, "ClusterResourceSet", "-n", s.namespace, "get", "configmap", name, "-o", "jsonpath={.metadata.ownerReferences}")
	}
	s.LCM(s.with("apply", "-w", "0", overlays[1], "-y")...)
	s.LCM(s.on("delete", "-y")...)
	s.kubectl("wait", "--for=delete", "cluster/demo", "clusterresourceset/first", "clusterresourceset/second", "--timeout=10m")
	if owners := s.kubectl("get", "configmap/first", "configmap/second", "-o", "jsonpath={..ownerReferences}"); owners != "" {
		s.t.Errorf("the garbage collector will delete the ConfigMaps, which have the owners %s", owners)
	}
}

// deleteUnwaited leaves all of a deletion to the garbage collector, after a refusal for a template that it would take too.
func (s *story) deleteUnwaited() {
	inputs := []string{"-w", "0", "--set", "CLUSTER_RESOURCES={apiVersion: v1, kind: ConfigMap, metadata: {name: cni, namespace: default}}"}
	s.create(inputs...)
	objects := harness.Objects(s.t, s.LCM(s.with("generate", inputs...)...).Stdout)
	if s.plan == plainPlan {
		const template, mark = "devmachinetemplate/demo-md-0", "lcm.cluster.x-k8s.io/deletion-protection"
		s.kubectl("annotate", template, mark+"=true")
		s.Refused("DevMachineTemplate/demo-md-0 would be deleted with the cluster", s.on("delete", "-y")...)
		s.kubectl("annotate", template, mark+"-")
	}
	s.LCM(s.on("delete", "-y")...)
	s.kubectl("wait", "--for=delete", "cluster/demo", "--timeout=10m")
	s.wantCollected(objects)
}
