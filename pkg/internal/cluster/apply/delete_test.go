package apply

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kubetest"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// furnished has an object in the cluster's namespace, an empty one, and one in another namespace.
var furnished = inputs{"NOTE": "x", "MORE": "ConfigMap/empty: ; Secret/far:login: data: {a: YQ==}"}

func (w *world) delete(name string, wait bool, confirm func(string) bool) error {
	deletion, err := Delete(w.t.Context(), w.client("lcm"), "ns", name)
	if err == nil {
		err = deletion.Consent(confirm)
	}
	if err != nil {
		return err
	}
	return deletion.Run(w.t.Context(), wait, time.Now().Add(time.Minute))
}

// give makes an object the only owner of another, as controllers do.
func (w *world) give(name, to string) {
	owner := w.find(to)
	w.edit(name, "metadata.ownerReferences", fmt.Sprintf("[{apiVersion: %s, kind: %s, name: %s, uid: %s}]",
		owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID()))
}

func (w *world) wantNames(want string) {
	w.t.Helper()
	if got := w.names(); got != want {
		w.t.Errorf("there are %q, want %q", got, want)
	}
}

func TestDeletionIsRefused(t *testing.T) {
	for reason, before := range map[string]func(*world){
		"is paused":                         edit("Cluster/demo", "spec.paused", "true"),
		"protected":                         edit("Cluster/demo", "metadata.annotations", "{"+contract.ProtectionAnnotation+": 'true'}"),
		"would be deleted with the cluster": edit(workers, "metadata.annotations", "{"+contract.ProtectionAnnotation+": 'true'}"),
		"MachineDeployment/mine uses it": func(w *world) {
			w.make("MachineDeployment/mine: spec: {clusterName: next, template: {spec: {infrastructureRef: " +
				"{apiGroup: acme.example, kind: MachineTemplate, name: machines}}}}")
			w.give("MachineTemplate/machines", "Cluster/demo")
		},
		"the management cluster itself": handMade("Node/:node: spec: {providerID: 'acme://1'}",
			"Machine/m: metadata: {labels: {"+contract.ClusterNameLabel+": demo}}, spec: {clusterName: demo, providerID: 'acme://1'}"),
	} {
		t.Run(reason, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.apply(furnished)
				before(w)
				w.forbidWrites()
				w.wantError(w.delete("demo", true, yes), reason)
			})
		})
	}
	t.Run("nobody to ask", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.apply(furnished)
			w.forbidWrites()
			w.wantError(w.delete("demo", true, nil), ErrDeclined.Error())
		})
	})
}

func TestDeletionLeaves(t *testing.T) {
	const addon = "ClusterResourceSet/set: spec: {clusterSelector: {matchLabels: {a: b}}, resources: [{kind: ConfigMap, name: note}]}"
	for name, row := range map[string]struct {
		before, whileAsking func(*world)
		left                string
	}{
		"nothing of its own": {},
		"what was made anew": {
			before: func(w *world) { w.remove("ConfigMap/note"); w.make("ConfigMap/note: data: {text: x}") }, left: "ConfigMap/note",
		},
		"what is protected": {
			before: edit("ConfigMap/note", "metadata.annotations", "{"+contract.ProtectionAnnotation+": 'true'}"), left: "ConfigMap/note",
		},
		"what another begins to use": {
			whileAsking: handMade("Cluster/other: metadata: {labels: {a: b}}", addon),
			left:        "Cluster/other ClusterResourceSet/set ConfigMap/note",
		},
		"what the plan left, though its user is gone": {
			before:      handMade("Cluster/other: metadata: {labels: {a: b}}", addon),
			whileAsking: func(w *world) { w.remove("Cluster/other"); w.remove("ClusterResourceSet/set") }, left: "ConfigMap/note",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.apply(furnished)
				if row.before != nil {
					row.before(w)
				}
				w.check(w.delete("demo", false, func(string) bool {
					if row.whileAsking != nil {
						row.whileAsking(w)
					}
					return true
				}))
				w.wantNames(row.left)
				if w.find("Secret/far:login") != nil {
					w.t.Error("the Secret of the other namespace is left")
				}
			})
		})
	}
}

func TestClusterGoesDuringTheQuestion(t *testing.T) {
	gone := func(w *world) func(string) bool {
		return func(string) bool {
			w.edit("Cluster/demo", "metadata.finalizers", "[]")
			for _, name := range []string{"Cluster/demo", "Secret/demo-lcm"} {
				if w.find(name) != nil {
					w.remove(name)
				}
			}
			return true
		}
	}
	t.Run("its deletion had begun", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.apply(furnished)
			w.edit("Cluster/demo", "metadata.finalizers", "[a]")
			w.remove("Cluster/demo")
			w.check(w.delete("demo", true, gone(w)))
			w.wantNames("")
			if w.find("Secret/far:login") != nil {
				w.t.Error("the Secret of the other namespace is left")
			}
		})
	})
	t.Run("it may have been moved", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.apply(furnished)
			w.wantError(w.delete("demo", true, gone(w)), "not found")
		})
	})
}

// TestNamedObjectOutlivesItsOwner deletes an add-on whose controller has made it the owner of a ConfigMap that someone else made.
func TestNamedObjectOutlivesItsOwner(t *testing.T) {
	for name, drop := range map[string]func(*world){
		"apply":  func(w *world) { w.apply(nil) },
		"delete": func(w *world) { w.check(w.delete("demo", false, yes)) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.make("ConfigMap/cni: data: {a: b}")
				w.apply(inputs{"MORE": "ClusterResourceSet/set: spec: {resources: [{kind: ConfigMap, name: cni}]}"})
				set := w.find("ClusterResourceSet/set")
				w.give("ConfigMap/cni", "ClusterResourceSet/set")
				// The controller puts the owner back whenever it is taken off.
				w.Admit = func(old, object *manifest.Object) error {
					if old != nil && old.HasOwner(set) {
						object.SetOwnerReferences(old.GetOwnerReferences())
					}
					return w.admit(old, object)
				}
				drop(w)
				if w.find("ClusterResourceSet/set") != nil || w.find("ConfigMap/cni") == nil {
					w.t.Errorf("there are %s", w.names())
				}
			})
		})
	}
}

func TestSharedObjectIsDeletedWithItsLastUser(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(inputs{"NOTE": "x", "MORE": "ConfigMap/empty: "})
		w.apply(inputs{values.ClusterName: "other", "NOTE": "x", "MORE": "ConfigMap/empty: "})
		w.check(w.delete("demo", true, yes))
		w.wantNames("Cluster/other ConfigMap/empty ConfigMap/note " +
			"MachineDeployment/other-a MachineTemplate/other-machines Plane/other-plane Secret/other-lcm")
		w.check(w.delete("other", true, yes))
		w.wantNames("")
	})
}

// TestDeletionGoesOn fails each write of a deletion in turn. The same command must then finish it.
func TestDeletionGoesOn(t *testing.T) {
	for failing := range 12 {
		t.Run(fmt.Sprint(failing), func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.apply(furnished)
				writes := 0
				w.Intercept = func(r kubetest.Request) kubetest.Fault {
					if r.IsWrite() {
						writes++
					}
					return map[bool]kubetest.Fault{true: kubetest.Forbids}[r.IsWrite() && writes > failing]
				}
				err := w.delete("demo", true, yes)
				w.Intercept = nil
				if err != nil {
					w.check(w.delete("demo", true, yes))
				}
				w.wantNames("")
				if err := w.delete("demo", true, yes); !errors.Is(err, workload.ErrNotFound) || w.find("Secret/far:login") != nil {
					w.t.Errorf("something is left: %v", err)
				}
			})
		})
	}
}

// TestDeletionCrossesCreation deletes an unfinished creation just as its run makes the Cluster.
func TestDeletionCrossesCreation(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Intercept = func(r kubetest.Request) kubetest.Fault {
			if r.IsWrite() && r.Key.Kind == "Cluster" && r.Method == http.MethodPatch {
				w.check(w.delete("demo", true, yes))
			}
			return kubetest.NoFault
		}
		change, err := w.planApply(call{user: "creator"})
		w.wantError(w.carryOut(change, err, yes), "another run has changed")
		w.Intercept = nil
		w.apply(nil)
		w.wantNames("Cluster/demo MachineDeployment/a MachineTemplate/machines Plane/plane Secret/demo-lcm")
	})
}
