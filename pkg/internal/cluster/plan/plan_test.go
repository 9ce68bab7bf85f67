package plan

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

var hashes = regexp.MustCompile(`-[0-9a-f]{8}\b`)

// outline returns a plan's steps and rollouts, or the kind of its refusal.
func outline(plan *Plan) string {
	switch {
	case len(plan.Refusals) > 0:
		return "refused"
	case len(plan.Conflicts) > 0:
		return "conflict"
	}
	var parts []string
	for _, step := range plan.Steps {
		parts = append(parts, fmt.Sprint(step.Action, " ", step.Object.GetName()))
	}
	for _, rollout := range plan.Rollouts {
		parts = append(parts, fmt.Sprintf("(%s %s)", rollout.Effect, rollout.Group.GetName()))
	}
	if len(plan.Warnings) > 0 {
		parts = append(parts, "warning")
	}
	return hashes.ReplaceAllString(strings.Join(parts, ", "), "-HASH")
}

func list(items ...any) []any { return items }

func TestMake(t *testing.T) {
	const (
		plane, workers = "Plane/plane", "MachineDeployment/a"
		rolled         = "update plane, (replace plane)"
		rotated        = "rotate machines-HASH, update plane, update a, (replace plane), (replace a)"
		oneFile        = "files: [{path: /a}]"
		twoFiles       = "files: [{path: /a}, {path: /b}]"
	)
	edit := func(name, path string, content any) func(*server) {
		return func(s *server) { s.edit(name, path, content) }
	}
	addFile := edit(plane, "spec.files", list(map[string]any{"path": "/a"}, map[string]any{"path": "/mine"}))
	setCount, scaled := Counts{Workers: Count{Set: true}}, edit(workers, "spec.replicas", int64(6))
	givenCount := Counts{Workers: Count{Set: true, Given: true}}
	share := func(name string) func(*server) { return func(s *server) { s.shared[name] = true } }
	for _, c := range []struct {
		name           string
		before, after  inputs
		meanwhile      func(*server)
		request        Request
		apply, upgrade string
		// keeps is a field, as OBJECT PATH VALUE, that an upgrade must leave.
		keeps string
	}{
		{name: "nothing changes"},
		{name: "a value changes", after: inputs{plane: "ntp: two"}, apply: rolled, upgrade: rolled},
		{
			name: "a value goes", before: inputs{plane: "ntp: one, proxy: {http: a}"},
			apply: rolled, upgrade: rolled, keeps: plane + " spec.proxy <nil>",
		},
		{
			name: "a field that rolls nothing", after: inputs{plane: "ntp: one, remediation: {maxRetry: 1}"},
			apply: "update plane", upgrade: "update plane",
		},
		{name: "an empty map is a choice", after: inputs{plane: "ntp: one, backend: {}"}, apply: rolled, upgrade: rolled},
		{
			name: "a map is emptied", before: inputs{plane: "backend: {a: b}"}, after: inputs{plane: "backend: {}"},
			apply: rolled, upgrade: rolled, keeps: plane + " spec.backend map[]",
		},
		{name: "a template gets a successor", after: inputs{image: "two"}, apply: rotated, upgrade: rotated},
		{
			name: "a pool's image comes after the control plane", before: inputs{pool: true}, after: inputs{pool: true, image: "two"},
			apply:   "rotate machines-HASH, update plane, update a, update pool, (replace plane), (replace a), (may-replace pool)",
			upgrade: "rotate machines-HASH, update plane, update a, update pool, (replace plane), (replace a), (may-replace pool)",
		},
		{
			name: "someone changed a field", meanwhile: edit(plane, "spec.ntp", "mine"),
			apply: "conflict", upgrade: "warning", keeps: plane + " spec.ntp mine",
		},
		{
			name: "someone removed a field", meanwhile: edit(plane, "spec.ntp", nil),
			apply: "conflict", upgrade: "warning", keeps: plane + " spec.ntp <nil>",
		},
		{
			name: "drift beside a change", meanwhile: edit(plane, "spec.ntp", "mine"), after: inputs{plane: "ntp: one, proxy: a"},
			apply: "conflict", upgrade: "update plane, (replace plane), warning", keeps: plane + " spec.ntp mine",
		},
		{
			name: "force restores it", meanwhile: edit(plane, "spec.ntp", "mine"), request: Request{Force: true},
			apply: rolled, upgrade: rolled,
		},
		{
			name: "the stored value is asked for again", meanwhile: edit(plane, "spec.ntp", "mine"),
			request: Request{Restated: func(manifest.Key, fieldpath.Path) bool { return true }},
			apply:   "conflict", upgrade: rolled + ", warning", keeps: plane + " spec.ntp one",
		},
		{
			name: "both changed a field", meanwhile: edit(plane, "spec.ntp", "mine"), after: inputs{plane: "ntp: two"},
			apply: "conflict", upgrade: "conflict",
		},
		{name: "both made the same change", meanwhile: edit(plane, "spec.ntp", "two"), after: inputs{plane: "ntp: two"}},
		{
			name: "an entry of an atomic list", before: inputs{plane: oneFile}, meanwhile: addFile, after: inputs{plane: twoFiles},
			apply: "conflict", upgrade: "conflict",
		},
		{
			name: "a list that only someone else set", meanwhile: addFile, after: inputs{plane: twoFiles},
			apply: "conflict", upgrade: "conflict",
		},
		{
			name: "a list with their entry would go", before: inputs{plane: oneFile}, meanwhile: addFile,
			apply: "conflict", upgrade: "conflict",
		},
		{
			name: "a controller fills a list's entry in", before: inputs{plane: oneFile}, after: inputs{plane: oneFile + ", ntp: one"},
			meanwhile: edit(plane, "spec.files", list(map[string]any{"path": "/a", "id": "1"})),
			apply:     rolled, upgrade: rolled, keeps: plane + " spec.files [map[id:1 path:/a]]",
		},
		{
			name: "a controller fills a placeholder in", before: inputs{plane: `host: ""`}, after: inputs{plane: `host: "", ntp: one`},
			meanwhile: edit(plane, "spec.host", "here"), apply: rolled, upgrade: rolled, keeps: plane + " spec.host here",
		},
		{
			name: "another value of an argument", before: inputs{plane: "args: [{name: v, value: a}]"},
			after:     inputs{plane: "args: [{name: v, value: b}]"},
			meanwhile: edit(plane, "spec.args", list(map[string]any{"name": "v", "value": "mine"})),
			apply:     "conflict", upgrade: "conflict",
		},
		{
			name: "someone added a field", meanwhile: edit(plane, "spec.mine", "x"), after: inputs{plane: "ntp: two"},
			apply: rolled, upgrade: rolled, keeps: plane + " spec.mine x",
		},
		{name: "a count that no input sets", meanwhile: scaled, keeps: workers + " spec.replicas 6"},
		{
			name: "a count whose input goes", before: inputs{replicas: 3},
			request: Request{Counts: Counts{Workers: Count{Dropped: true}, InputsChanged: true}},
		},
		{
			name: "a count from an overlay", after: inputs{replicas: 3}, request: Request{Counts: Counts{InputsChanged: true}},
			apply: "update a", upgrade: "update a",
		},
		{name: "a count that an input sets", meanwhile: scaled, request: Request{Counts: setCount}, apply: "conflict", upgrade: "warning"},
		{
			name: "a count that is asked for", meanwhile: scaled, request: Request{Counts: givenCount},
			apply: "conflict", upgrade: "update a, warning",
		},
		{
			name: "a count that the autoscaler owns", request: Request{Counts: givenCount}, keeps: workers + " spec.replicas 6",
			meanwhile: func(s *server) {
				scaled(s)
				s.edit(workers, "metadata.annotations", map[string]any{"cluster.x-k8s.io/replicas-managed-by": "x"})
			},
		},
		{name: "an object leaves", before: inputs{note: "x"}, apply: "delete note", upgrade: "warning"},
		{name: "workers leave", before: inputs{workers: "ab"}, apply: "delete b, (delete b)", upgrade: "warning"},
		{
			name: "a shared object leaves", before: inputs{note: "x"}, meanwhile: share("ConfigMap/note"),
			apply: "warning", upgrade: "warning",
		},
		{
			name: "a shared object changes", before: inputs{note: "x"}, after: inputs{note: "z"}, meanwhile: share("ConfigMap/note"),
			apply: "conflict", upgrade: "conflict",
		},
		{
			name: "overwriting it", before: inputs{note: "x"}, after: inputs{note: "z"}, meanwhile: share("ConfigMap/note"),
			request: Request{Overwrite: true},
			apply:   "update note", upgrade: "update note",
		},
		{
			name: "a shared template", after: inputs{image: "two"}, meanwhile: share("MachineTemplate/machines"),
			apply: rotated, upgrade: rotated,
		},
		{name: "the pod range", after: inputs{pods: "large"}, request: Request{Force: true}, apply: "refused", upgrade: "refused"},
		{
			name: "someone deleted workers", meanwhile: func(s *server) { delete(s.objects, s.find(workers).Key()) },
			apply: "create a", upgrade: "warning",
		},
		{
			name: "new workers get the present template", after: inputs{image: "two", workers: "ab"},
			meanwhile: func(s *server) { s.apply(inputs{image: "two"}.render(s.t)) }, apply: "create b", upgrade: "create b",
		},
		{
			name:      "a change that is taken back returns to its template",
			meanwhile: func(s *server) { s.apply(inputs{image: "two"}.render(s.t)) },
			apply:     "rotate machines, update plane, update a, (replace plane), (replace a)",
			upgrade:   "rotate machines, update plane, update a, (replace plane), (replace a)",
		},
		{
			name: "a class gets a successor", before: inputs{class: "a: 1"}, after: inputs{class: "a: 1", image: "two"},
			meanwhile: share("ClusterClass/class"),
			apply:     "rotate machines-HASH, rotate class-HASH, update demo",
			upgrade:   "rotate machines-HASH, rotate class-HASH, update demo",
		},
		{
			name: "a class of that name has other content", before: inputs{class: "a: 1"}, after: inputs{class: "a: 1", className: "other"},
			meanwhile: func(s *server) { s.write(inputs{class: "a: 2", className: "other"}.render(s.t)[1], kube.Manager, true) },
			apply:     "conflict", upgrade: "conflict",
		},
		{
			name: "a topology's count", before: inputs{class: "a: 1"},
			after:     inputs{class: "a: 1", entry: "{name: a, replicas: 1}, {name: b}"},
			meanwhile: edit("Cluster/demo", "spec.topology.workers.machineDeployments.=a.replicas", int64(6)),
			apply:     "update demo", upgrade: "update demo", keeps: "Cluster/demo spec.topology.workers.machineDeployments.=a.replicas 6",
		},
	} {
		for mode, want := range map[string]string{"apply": c.apply, "upgrade": c.upgrade} {
			t.Run(c.name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				s := newServer(t)
				s.apply(c.before.render(t))
				if c.meanwhile != nil {
					c.meanwhile(s)
				}
				request := c.request
				request.Desired, request.Exact = c.after.render(t), mode == "apply"
				plan := s.plan(request)
				if got := outline(plan); got != want {
					t.Fatalf("got %q, want %q\n%v %v %v", got, want, plan.Refusals, plan.Conflicts, plan.Warnings)
				}
				if want == "conflict" || want == "refused" {
					return
				}
				s.run(plan, request.Desired, len(plan.Steps))
				if again := s.plan(request); len(again.Steps)+len(again.Conflicts) > 0 {
					t.Errorf("then there is still: %s %v", outline(again), again.Conflicts)
				}
				parts := strings.SplitN(c.keeps, " ", 3)
				if c.keeps != "" && fmt.Sprint(At(s.find(parts[0]), pathOf(parts[1]))) != parts[2] {
					t.Errorf("want %s, got %v", c.keeps, s.find(parts[0]).Object["spec"])
				}
			})
		}
	}
}

// TestTakeOver starts from objects that lcm did not apply, or did not apply alone.
func TestTakeOver(t *testing.T) {
	made := inputs{plane: "ntp: one, proxy: a"}
	install := func(s *server) {
		for _, object := range made.render(s.t) {
			s.write(object, "installer", false)
		}
	}
	// The first format's upgrades and scales updated objects in place, and named a successor by six digits.
	firstFormat := func(s *server) {
		for _, object := range made.render(s.t) {
			s.write(object, kube.Manager, true)
		}
		successor := Snapshot(s.find("MachineTemplate/machines"))
		successor.SetName("machines-abc123")
		s.write(successor, kube.Manager, true)
		workers := s.find("MachineDeployment/a").Copy()
		workers.Put("machines-abc123", "spec", "template", "spec", "infrastructureRef", "name")
		workers.Put(int64(6), "spec", "replicas")
		s.write(workers, kube.Manager, false)
	}
	for name, c := range map[string]struct {
		start   func(*server)
		request Request
		want    string
	}{
		"adopted":  {install, Request{Adopt: true, Exact: true}, "adopt machines, adopt demo, adopt plane, adopt a"},
		"migrated": {firstFormat, Request{Inferred: true, Stored: made.render(t), Counts: Counts{Workers: Count{Set: true}}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			c.start(s)
			s.edit("Plane/plane", "spec.mine", "x")
			c.request.Desired = made.render(t)
			plan := s.plan(c.request)
			if got := outline(plan); got != c.want {
				t.Fatalf("got %q, want %q", got, c.want)
			}
			s.run(plan, c.request.Desired, len(plan.Steps))
			s.apply(inputs{}.render(t))
			if plane := s.find("Plane/plane"); plane.Text("spec", "proxy") != "" || plane.Text("spec", "mine") != "x" {
				t.Errorf("after a value went, the control plane has %v", plane.Object["spec"])
			}
		})
	}
}

func TestMentions(t *testing.T) {
	secret := manifest.Key{Namespace: "ns", Name: "x"}
	secret.Kind = "Secret"
	for spec, want := range map[string]bool{
		"{resources: [{kind: Secret, name: x}]}":              true,
		"{resources: [{kind: ConfigMap, name: x}]}":           false,
		"{files: [{contentFrom: {secret: {name: x}}}]}":       true,
		"{identityRef: {name: x}}":                            true,
		"{secretName: x}":                                     true,
		"{clientSecret: {name: x, namespace: elsewhere}}":     false,
		"{clusterName: x, users: [{name: x}], image: secret}": false,
	} {
		objects, err := manifest.Parse("", []byte("{apiVersion: v1, kind: A, metadata: {name: a, namespace: ns}, spec: "+spec+"}"), nil)
		if err != nil || Mentions(objects[0], secret) != want {
			t.Errorf("%s: want %v, got the opposite, or %v", spec, want, err)
		}
	}
}
