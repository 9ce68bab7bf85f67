package apply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kubetest"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

const (
	controlPlane, workers = "Plane/plane", "MachineDeployment/a"
	rolled                = "update plane, (replace 1 plane)"
	rotated               = "rotate machines-HASH, update plane, update a, (replace 1 plane), (replace 1 a)"
	count                 = values.WorkerCount
)

var (
	forced      = Allow{Allow: plan.Allow{Edits: true}}
	overwriting = Allow{Allow: plan.Allow{Shared: true}}
)

// A row is a change that is tried both as an apply and as an upgrade.
type row struct {
	name          string
	before, after inputs
	meanwhile     func(*world)
	// set holds more values, from the command line.
	set   inputs
	allow Allow
	// apply is the outline of that plan, and upgrade that of the other if it differs. "-" stands for an empty one there.
	apply, upgrade string
	// has lists fields, each as OBJECT PATH VALUE, that the cluster must have afterwards.
	has []string
}

func edit(name, path, content string) func(*world) {
	return func(w *world) { w.edit(name, path, content) }
}

func handMade(documents ...string) func(*world) { return func(w *world) { w.make(documents...) } }

// tryRows wants each plan to be as outlined, and to leave nothing to do.
func tryRows(t *testing.T, rows []row) {
	for _, r := range rows {
		t.Run(r.name+"/apply", func(t *testing.T) {
			inWorld(t, func(w *world) { r.try(w, w.planApply, call{file: r.after, set: r.set, allow: r.allow}, r.apply) })
		})
		t.Run(r.name+"/upgrade", func(t *testing.T) {
			c := call{file: r.after, set: r.set, allow: r.allow}
			for name := range r.before {
				if _, stays := r.after[name]; !stays && r.set[name] == "" {
					c.unset = append(c.unset, name)
				}
			}
			inWorld(t, func(w *world) { r.try(w, w.planUpgrade, c, strings.TrimPrefix(cmp.Or(r.upgrade, r.apply), "-")) })
		})
	}
}

func (r row) try(w *world, planned func(call) (*Change, error), c call, want string) {
	w.apply(r.before)
	if r.meanwhile != nil {
		r.meanwhile(w)
	}
	if c.unset != nil {
		stored := w.record().Latest().Values
		c.unset = slices.DeleteFunc(c.unset, func(name string) bool { return stored[name] == state.Value{} })
	}
	change, err := planned(c)
	w.check(err)
	if got := outline(change); got != want {
		w.t.Fatalf("got %q, want %q\n%v %v %v", got, want, change.Refusals, change.Conflicts, change.Warnings)
	}
	if want == "conflict" || want == "refused" {
		return
	}
	w.check(w.carryOut(change, nil, yes))
	c.unset = nil
	again, err := planned(c)
	w.check(err)
	if len(again.Steps)+len(again.Conflicts)+len(again.Superseded) > 0 {
		w.t.Errorf("then there is still: %s %v", outline(again), again.Conflicts)
	}
	for _, field := range r.has {
		parts := strings.SplitN(field, " ", 3)
		if got := withoutHashes(fmt.Sprint(at(w.follow(parts[0]), parts[1]))); got != parts[2] {
			w.t.Errorf("want %s, got %s", field, got)
		}
	}
}

// follow is find, where OBJECT>ROLE names the template that an object has in that role.
func (w *world) follow(name string) *manifest.Object {
	name, role, hasRole := strings.Cut(name, ">")
	if !hasRole {
		return w.find(name)
	}
	return w.find(contract.ReferenceFor(w.find(name), role).Key.String())
}

func TestFields(t *testing.T) {
	const oneFile, twoFiles = "files: [{path: /a}]", "files: [{path: /a}, {path: /b}]"
	addFile, mine := edit(controlPlane, "spec.files", "[{path: /a}, {path: /mine}]"), edit(controlPlane, "spec.ntp", "mine")
	has := func(field string) []string { return []string{controlPlane + " " + field} }
	tryRows(t, []row{
		{name: "nothing changes"},
		{name: "a value changes", after: inputs{"PLANE": "ntp: two"}, apply: rolled},
		{name: "a value is dropped", before: inputs{"PLANE": "ntp: one, proxy: {http: a}"}, apply: rolled, has: has("spec.proxy <nil>")},
		{name: "a field that rolls nothing", after: inputs{"PLANE": "ntp: one, remediation: {maxRetry: 1}"}, apply: "update plane"},
		{name: "an empty map is a choice", after: inputs{"PLANE": "ntp: one, backend: {}"}, apply: rolled},
		{
			name: "a map is emptied", before: inputs{"PLANE": "backend: {a: b}"}, after: inputs{"PLANE": "backend: {}"},
			apply: rolled, has: has("spec.backend map[]"),
		},
		{name: "someone changed a field", meanwhile: mine, apply: "conflict", upgrade: "warning", has: has("spec.ntp mine")},
		{
			name: "someone removed a field", meanwhile: edit(controlPlane, "spec.ntp", ""),
			apply: "conflict", upgrade: "warning", has: has("spec.ntp <nil>"),
		},
		{
			name: "drift beside a change", meanwhile: mine, after: inputs{"PLANE": "ntp: one, proxy: a"},
			apply: "conflict", upgrade: rolled + ", warning", has: has("spec.ntp mine"),
		},
		{name: "force restores it", meanwhile: mine, allow: forced, apply: rolled, has: has("spec.ntp one")},
		{
			name: "the stored value is given again", before: inputs{"PLANE": "ntp: 1"}, meanwhile: mine, set: inputs{"PLANE": "ntp: 1"},
			apply: "conflict", upgrade: rolled + ", warning", has: has("spec.ntp 1"),
		},
		{name: "both changed a field", meanwhile: mine, after: inputs{"PLANE": "ntp: two"}, apply: "conflict"},
		{name: "both made the same change", meanwhile: edit(controlPlane, "spec.ntp", "two"), after: inputs{"PLANE": "ntp: two"}},
		{
			name: "an entry of an atomic list", before: inputs{"PLANE": oneFile}, meanwhile: addFile, after: inputs{"PLANE": twoFiles},
			apply: "conflict",
		},
		{name: "a list that only someone else set", meanwhile: addFile, after: inputs{"PLANE": twoFiles}, apply: "conflict"},
		{name: "a list with their entry would be removed", before: inputs{"PLANE": oneFile}, meanwhile: addFile, apply: "conflict"},
		{
			name: "a controller fills a list's entry in", before: inputs{"PLANE": oneFile}, after: inputs{"PLANE": oneFile + ", ntp: one"},
			meanwhile: edit(controlPlane, "spec.files", "[{path: /a, id: '1'}]"), apply: rolled, has: has("spec.files [map[id:1 path:/a]]"),
		},
		{
			name: "a controller fills a placeholder in", before: inputs{"PLANE": `host: ""`}, after: inputs{"PLANE": `host: "", ntp: one`},
			meanwhile: edit(controlPlane, "spec.host", "here"), apply: rolled, has: has("spec.host here"),
		},
		{
			name: "a webhook fills an immutable field in", before: inputs{"PLANE": `key: ""`}, after: inputs{"PLANE": `key: "", ntp: two`},
			apply: rolled,
		},
		{
			name: "a webhook changes a given value at random", before: inputs{"PLANE": "key: random"},
			after: inputs{"PLANE": "key: random, ntp: two"}, apply: rolled,
		},
		{
			name: "another value of an argument", before: inputs{"PLANE": "args: [{name: v, value: a}]"},
			after: inputs{"PLANE": "args: [{name: v, value: b}]"}, meanwhile: edit(controlPlane, "spec.args", "[{name: v, value: mine}]"),
			apply: "conflict",
		},
		{
			name: "someone added a field", meanwhile: edit(controlPlane, "spec.mine", "x"), after: inputs{"PLANE": "ntp: two"},
			apply: rolled, has: has("spec.mine x"),
		},
		{name: "the pod range", after: inputs{"PODS": "large"}, allow: forced, apply: "refused"},
	})
}

func TestCounts(t *testing.T) {
	scaled, three := edit(workers, "spec.replicas", "6"), inputs{count: "3"}
	has := func(count string) []string { return []string{workers + " spec.replicas " + count} }
	tryRows(t, []row{
		{name: "a count that no input sets", meanwhile: scaled, has: has("6")},
		{name: "a count whose input is dropped", before: three, has: has("3")},
		{name: "a larger count", after: three, apply: "update a", has: has("3")},
		{name: "a smaller count", before: three, after: inputs{count: "0"}, apply: "update a, (delete 3 a)"},
		{
			name: "a smaller control plane", before: inputs{values.ControlPlaneCount: "3"}, after: inputs{values.ControlPlaneCount: "1"},
			apply: "update plane, (delete 2 plane)",
		},
		{
			name: "fewer and other machines", before: three, after: inputs{count: "1", "IMAGE": "two"},
			apply: rotated + ", (delete 2 a)",
		},
		{name: "a count that an input sets", before: three, after: three, meanwhile: scaled, apply: "conflict", upgrade: "warning"},
		{name: "a count that is given", meanwhile: scaled, set: three, apply: "conflict", upgrade: "update a, (delete 3 a), warning"},
		{
			name: "a count that another autoscaler owns", set: three, apply: "warning", has: has("6"), meanwhile: func(w *world) {
				scaled(w)
				w.edit(workers, "metadata.annotations", "{cluster.x-k8s.io/replicas-managed-by: x}")
			},
		},
		{name: "the autoscaler is dropped", before: inputs{"AUTOSCALER": "1-9"}, meanwhile: scaled, apply: "update a", has: has("6")},
		{
			name: "the autoscaler is dropped for a count", before: inputs{"AUTOSCALER": "1-9"}, meanwhile: scaled, set: three,
			apply: "update a, (delete 3 a)", has: has("3"),
		},
		{name: "a new minimum", before: inputs{"AUTOSCALER": "1-9"}, after: inputs{"AUTOSCALER": "4-9"}, apply: "update a", has: has("4")},
		{
			name: "a lower maximum", before: inputs{"AUTOSCALER": "1-9"}, meanwhile: scaled, after: inputs{"AUTOSCALER": "1-2"},
			apply: "update a, (delete 4 a)", has: has("2"),
		},
		{
			name: "a topology's count", before: inputs{"CLASS": "a: 1"},
			after:     inputs{"CLASS": "a: 1", "ENTRY": "{name: a, replicas: 1}, {name: b}"},
			meanwhile: edit("Cluster/demo", "spec.topology.workers.machineDeployments.0.replicas", "6"),
			apply:     "update demo", has: []string{"Cluster/demo spec.topology.workers.machineDeployments.0.replicas 6"},
		},
	})
}

func TestTemplates(t *testing.T) {
	data := func(network string) inputs {
		return inputs{"TEMPLATE": "dataTemplate: {name: data}", "MORE": "DataTemplate/data: spec: {network: " + network + "}"}
	}
	derived := func(image string) inputs {
		return inputs{
			"IMAGE": image, "BOOTSTRAP": "bootstrap: {configRef: {apiGroup: acme.example, kind: ConfigTemplate, name: config}}",
			"MORE": "ConfigTemplate/config: spec: {contentFrom: {secret: {name: machines-acme-json}}}",
		}
	}
	secondImage := func(w *world) { w.apply(inputs{"IMAGE": "two"}) }
	tryRows(t, []row{
		{name: "a successor", after: inputs{"IMAGE": "two"}, apply: rotated, has: []string{"MachineTemplate/machines spec <nil>"}},
		{
			name: "a pool's image comes after the control plane", before: inputs{"POOL": "1"}, after: inputs{"POOL": "1", "IMAGE": "two"},
			apply: "rotate machines-HASH, update plane, update a, update pool, (replace 1 plane), (replace 1 a), (may-replace 1 pool)",
		},
		{name: "a random key", before: inputs{"TEMPLATE": `key: ""`}, after: inputs{"TEMPLATE": `key: ""`}},
		{
			name: "a second template", before: data("a"), after: data("b"), apply: "rotate data-HASH, " + rotated,
			has: []string{workers + ">infrastructure spec.dataTemplate.name data-HASH", "DataTemplate/data spec <nil>"},
		},
		{
			name: "a derived Secret follows", before: derived("one"), after: derived("two"),
			apply: strings.Replace(rotated, "HASH,", "HASH, rotate config-HASH,", 1),
			has:   []string{workers + ">bootstrap spec.contentFrom.secret.name machines-HASH-acme-json"},
		},
		{
			name: "workers that are replaced on deletion", before: inputs{"STRATEGY": "strategy: {type: OnDelete},"},
			after: inputs{"STRATEGY": "strategy: {type: OnDelete},", "IMAGE": "two"},
			apply: strings.Replace(rotated, "(replace 1 a)", "(on-delete 1 a)", 1),
		},
		{name: "someone deleted workers", meanwhile: func(w *world) { w.remove(workers) }, apply: "create a", upgrade: "warning"},
		{name: "new workers get the live image", meanwhile: secondImage, after: inputs{"IMAGE": "two", "WORKERS": "ab"}, apply: "create b"},
		{
			name: "a change that is taken back returns to its template", after: inputs{"IMAGE": "one"},
			meanwhile: func(w *world) {
				w.make("MachineDeployment/mine: spec: {clusterName: demo, replicas: 0, template: {spec: {infrastructureRef: " +
					"{apiGroup: acme.example, kind: MachineTemplate, name: machines}}}}")
				secondImage(w)
			},
			apply: strings.ReplaceAll(rotated, "-HASH", ""),
		},
		{
			name: "a class gets a successor", before: inputs{"CLASS": "a: 1"}, after: inputs{"CLASS": "a: 1", "IMAGE": "two"},
			meanwhile: handMade("Cluster/elsewhere:other: spec: {topology: {classRef: {name: class, namespace: ns}}}"),
			apply:     "rotate machines-HASH, rotate class-HASH, update demo, (replace 1 demo)",
			has:       []string{"ClusterClass/class spec.a 1", "MachineTemplate/machines spec.image one"},
		},
		{
			name: "a class of that name has other content", before: inputs{"CLASS": "a: 1"},
			after:     inputs{"CLASS": "a: 1", "CLASS_NAME": "other"},
			meanwhile: handMade("ClusterClass/other: spec: {a: 2}"), apply: "conflict",
		},
	})
}

func TestVersions(t *testing.T) {
	const version = values.KubernetesVersion
	moved, suffixed := "update plane, update a, (replace 1 plane), (replace 1 a), warning", inputs{"SUFFIX": "+acme1"}
	tryRows(t, []row{
		{
			name: "a suffix", before: suffixed, after: suffixed, set: inputs{version: "v1.34.0"}, apply: moved,
			has: []string{controlPlane + " spec.version v1.34.0+acme1", workers + " spec.template.spec.version v1.34.0+acme1"},
		},
		{name: "a suffix and no version", before: suffixed, after: inputs{"SUFFIX": "+acme1", "NOTE": "x"}, apply: "create note"},
		{
			name: "a version from another value", before: inputs{"OWN_VERSION": "4.19.0"}, set: inputs{"OWN_VERSION": "4.19.5"},
			apply: rolled + ", warning", has: []string{controlPlane + " spec.version 4.19.5"},
		},
		{
			name: "a pool without a version", before: inputs{"POOL": "1"}, after: inputs{"POOL": "1"}, set: inputs{version: "v1.34.0"},
			apply: "update plane, update a, update pool, (replace 1 plane), (replace 1 a), (replace 1 pool), warning",
			has:   []string{"MachinePool/pool spec.template.spec.version v1.34.0"},
		},
	})
}

func TestUses(t *testing.T) {
	const (
		identity  = "Identity/login: spec: {clientSecret: {name: password, namespace: ns}}"
		neighbour = "Cluster/elsewhere:other: spec: {infrastructureRef: {apiGroup: acme.example, kind: Site, name: site}}"
	)
	note, login := inputs{"NOTE": "x"}, inputs{"MORE": identity + "; Secret/password: data: {a: YQ==}"}
	sharesNote := func(w *world) { w.apply(inputs{values.ClusterName: "other", "NOTE": "x"}) }
	borrowsLogin := handMade(neighbour, "Site/elsewhere:site: spec: {identityRef: {name: login, namespace: ns}}")
	stays := []string{"ConfigMap/note data.text x"}
	tryRows(t, []row{
		{name: "an object leaves", before: note, apply: "delete note", upgrade: "warning"},
		{name: "an empty object leaves", before: inputs{"MORE": "ConfigMap/empty: "}, apply: "delete empty", upgrade: "warning"},
		{
			name: "an empty object that was there before leaves", apply: "warning", has: []string{"ConfigMap/empty kind ConfigMap"},
			meanwhile: func(w *world) { w.make("ConfigMap/empty: "); w.apply(inputs{"MORE": "ConfigMap/empty: "}) }, upgrade: "-",
		},
		{name: "workers leave", before: inputs{"WORKERS": "ab"}, apply: "delete b, (delete 1 b)", upgrade: "warning"},
		{
			name: "protected workers leave", before: inputs{"WORKERS": "ab"}, apply: "refused", upgrade: "warning",
			meanwhile: edit("MachineDeployment/b", "metadata.annotations", "{"+contract.ProtectionAnnotation+": 'true'}"),
		},
		{
			name: "protected workers leave a topology", before: inputs{"CLASS": "a: 1"},
			after: inputs{"CLASS": "a: 1", "ENTRY": "{name: b}"},
			meanwhile: handMade("MachineDeployment/made: metadata: {annotations: {" +
				contract.ProtectionAnnotation + ": 'true'}, labels: " +
				"{topology.cluster.x-k8s.io/owned: '', topology.cluster.x-k8s.io/deployment-name: a}}, spec: {clusterName: demo}"),
			apply: "refused",
		},
		{name: "a PodTemplate is no template", before: inputs{"MORE": "PodTemplate/job: a: b"}, apply: "delete job", upgrade: "warning"},
		{name: "a shared object leaves", before: note, meanwhile: sharesNote, apply: "warning", has: stays},
		{name: "a shared object changes", before: note, after: inputs{"NOTE": "z"}, meanwhile: sharesNote, apply: "conflict"},
		{name: "overwriting it", before: note, after: inputs{"NOTE": "z"}, meanwhile: sharesNote, allow: overwriting, apply: "update note"},
		{
			name: "its last user drops it", before: note, apply: "delete note", upgrade: "warning",
			meanwhile: func(w *world) { sharesNote(w); w.apply(inputs{values.ClusterName: "other"}) },
		},
		{
			name: "a neighbour's record is damaged", before: note, apply: "warning", has: stays, meanwhile: func(w *world) {
				w.apply(inputs{values.ClusterName: "other"})
				w.edit("Secret/other-lcm", "data", "{record.v3.json.gz: YQ==}")
			},
		},
		{
			name: "an add-on of another cluster names it", before: note, apply: "warning", has: stays,
			meanwhile: handMade("Cluster/other: metadata: {labels: {a: b}}",
				"ClusterResourceSet/set: spec: {clusterSelector: {matchLabels: {a: b}}, resources: [{kind: ConfigMap, name: note}]}"),
		},
		{
			name: "an identity of another namespace's cluster leaves", before: login, meanwhile: borrowsLogin,
			apply: "warning", has: []string{"Secret/password data.a YQ==", "Identity/login kind Identity"},
		},
		{
			name: "its Secret changes", before: login, after: inputs{"MORE": identity + "; Secret/password: data: {a: Yg==}"},
			meanwhile: borrowsLogin, apply: "conflict",
		},
		{name: "an identity and its Secret leave", before: login, apply: "delete login, delete password", upgrade: "warning"},
		{
			name: "a hand-made pool's config reads it", before: note, apply: "warning", has: stays,
			meanwhile: handMade("ConfigTemplate/mine: spec: {contentFrom: {configMap: {name: note}}}",
				"MachineDeployment/mine: spec: {clusterName: demo, template: {spec: {bootstrap: {configRef: "+
					"{apiGroup: acme.example, kind: ConfigTemplate, name: mine}}}}}"),
		},
		{
			name: "someone has made it anew", before: note, apply: "warning", has: stays,
			meanwhile: func(w *world) { w.remove("ConfigMap/note"); w.make("ConfigMap/note: data: {text: x}") },
		},
		{
			name: "it is protected", before: note, apply: "warning", has: stays,
			meanwhile: edit("ConfigMap/note", "metadata.annotations", "{"+contract.ProtectionAnnotation+": 'true'}"),
		},
		{
			name: "other namespaces cannot be read", before: note, after: inputs{"IMAGE": "two"}, apply: rotated + ", warning",
			has: append(stays, "MachineTemplate/machines spec <nil>"), meanwhile: func(w *world) {
				w.Intercept = func(r kubetest.Request) kubetest.Fault {
					if r.Key.Namespace != "ns" {
						return kubetest.Forbids
					}
					return kubetest.NoFault
				}
			},
		},
		{
			name: "the cluster has moved", before: note, apply: "delete note", upgrade: "warning", meanwhile: (*world).move,
		},
	})
}

// move gives every object a new UID, as clusterctl's move and a restore do.
func (w *world) move() {
	all := w.All()
	for _, object := range all {
		_ = w.Remove(someone, object.Key(), metav1.DeleteOptions{}) // the record is gone with its Cluster
	}
	for _, object := range all {
		object.SetUID("")
		object.SetOwnerReferences(nil)
		copied, err := w.Store(kubetest.Write{Manager: "mover", Verb: kubetest.Create}, object)
		w.check(err)
		copied.SetManagedFields(object.GetManagedFields())
		_, err = w.Store(kubetest.Write{Manager: "mover", Verb: kubetest.Update}, copied)
		w.check(err)
	}
}

// TestTakeOver starts from objects that lcm did not apply, or did not apply alone.
func TestTakeOver(t *testing.T) {
	made := inputs{"PLANE": "ntp: one, proxy: a", values.Namespace: "ns", values.ClusterName: "demo", count: "1"}
	install := func(w *world, as kubetest.Write) {
		rendered, err := bom{}.render(call{file: made}.options().Inputs)
		w.check(err)
		for _, object := range rendered.Objects() {
			_, err := w.Store(as, object)
			w.check(err)
		}
	}
	// The first format's upgrades and scales updated objects in place, and named a successor by six digits.
	firstFormat := func(w *world) (*Change, error) {
		applying := kubetest.Write{Manager: kube.Manager, Verb: kubetest.Apply}
		install(w, applying)
		successor, scaled := state.Snapshot(w.find("MachineTemplate/machines")), w.find(workers)
		successor.SetName("machines-abc123")
		scaled.Put("machines-abc123", "spec", "template", "spec", "infrastructureRef", "name")
		scaled.Put(int64(6), "spec", "replicas")
		record := state.Record{Values: map[string]state.Value{}}
		for name, text := range made {
			record.Values[name] = state.Value{Text: text}
		}
		_, successorErr := w.Store(applying, successor)
		_, scaleErr := w.Store(kubetest.Write{Manager: kube.Manager, Verb: kubetest.Update}, scaled)
		_, recordErr := w.Store(applying, record.Secret("ns", "demo-lcm"))
		w.check(errors.Join(successorErr, scaleErr, recordErr))
		w.edit(controlPlane, "spec.mine", "x")
		return w.planUpgrade(call{})
	}
	adopted := func(w *world) (*Change, error) {
		install(w, kubetest.Write{Manager: "installer"})
		w.edit(controlPlane, "spec.mine", "x")
		return w.planApply(call{file: made, allow: Allow{Adopt: true}})
	}
	for want, start := range map[string]planning{"adopt machines, adopt demo, adopt plane, adopt a": adopted, "": firstFormat} {
		t.Run(want, func(t *testing.T) {
			inWorld(t, func(w *world) {
				change, err := start(w)
				w.check(err)
				if got := outline(change); got != want {
					w.t.Fatalf("got %q, want %q", got, want)
				}
				w.check(w.carryOut(change, nil, nil))
				w.apply(nil)
				if got := w.find(controlPlane); got.Text("spec", "proxy") != "" || got.Text("spec", "mine") != "x" {
					w.t.Errorf("after a value was dropped, the control plane has %v", got.Object["spec"])
				}
			})
		})
	}
}
