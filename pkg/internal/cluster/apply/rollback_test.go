package apply

import (
	"strings"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

func (w *world) planRollback(number int) (*Change, error) {
	cluster, err := w.open("")
	w.check(err)
	return Rollback(w.t.Context(), cluster, number, plan.Allow{})
}

func TestRollback(t *testing.T) {
	for name, c := range map[string]struct {
		first, second inputs
		between       func(*world)
		want          string
	}{
		"an image": {
			second: inputs{"IMAGE": "bad"}, want: "rotate machines-HASH, update plane, update a, (replace 1 plane), (replace 1 a)",
		},
		"what came is deleted":    {second: inputs{"NOTE": "new"}, want: "delete note"},
		"what went is made again": {first: inputs{"NOTE": "old"}, want: "create note"},
		"a count that changed": {
			first: inputs{values.WorkerCount: "1"}, second: inputs{values.WorkerCount: "3"}, want: "update a, (delete 2 a)",
		},
		"a scale stays": {
			first: inputs{values.WorkerCount: "1"}, second: inputs{values.WorkerCount: "1", "NOTE": "new"}, want: "delete note",
			between: func(w *world) {
				change, err := w.planScale("", Size{Workers: new(5)})
				w.check(w.carryOut(change, err, yes))
			},
		},
		"an edit elsewhere stays": {
			second: inputs{"NOTE": "new"}, between: func(w *world) { w.edit("Plane/plane", "spec.ntp", "mine") },
			want: "delete note, warning",
		},
		"an edit in the way": {
			second: inputs{"PLANE": "ntp: two"}, between: func(w *world) { w.edit("Plane/plane", "spec.ntp", "mine") }, want: "conflict",
		},
		"a version that runs": {second: inputs{values.KubernetesVersion: "v1.34.0"}, want: "refused"},
		"protection stays": {
			second: inputs{"METADATA": "metadata: {annotations: {lcm.cluster.x-k8s.io/deletion-protection: 'true'}},", "NOTE": "new"},
			want:   "delete note",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.apply(c.first)
				w.apply(c.second)
				if c.between != nil {
					c.between(w)
				}
				change, err := w.planRollback(0)
				w.check(err)
				if got := outline(change); got != c.want {
					w.t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}

func TestDefaultRevision(t *testing.T) {
	type note = state.Note
	for name, c := range map[string]struct {
		notes []note
		want  int
	}{
		"only one":         {[]note{{Number: 1, Finished: true}}, 0},
		"none finished":    {[]note{{Number: 1, Time: time.Unix(1, 0)}, {Number: 2}}, 0},
		"an older record":  {[]note{{Number: 1}, {Number: 2}}, 1},
		"two bad ones":     {[]note{{Number: 1, Finished: true}, {Number: 2}, {Number: 3}}, 1},
		"interrupted":      {[]note{{Number: 1, Finished: true}, {Number: 2, Finished: true}, {Number: 3, RollbackTo: 1}}, 1},
		"its goal dropped": {[]note{{Number: 10, Finished: true}, {Number: 11, RollbackTo: 1}}, 11},
		"after a rollback": {[]note{{Number: 2, Finished: true}, {Number: 3, RollbackTo: 1, Finished: true}}, 2},
	} {
		var all []*state.Revision
		for _, note := range c.notes {
			all = append(all, &state.Revision{Note: note})
		}
		if got := defaultRevision(all); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

// TestOperationsAreNoDrift has a manifest that sets the very fields that a restart and a pause write.
func TestOperationsAreNoDrift(t *testing.T) {
	inWorld(t, func(w *world) {
		file := inputs{"PLANE": "rollout: {after: '1999-01-01T00:00:00Z'}, paused: false"}
		w.apply(file)
		cluster, err := w.open("")
		w.check(err)
		change, err := Restart(w.t.Context(), cluster, Scope{})
		w.check(err)
		if got := outline(change); got != "update plane, update a, (replace 1 plane), (replace 1 a)" {
			w.t.Errorf("got %s", got)
		}
		w.check(w.carryOut(change, nil, nil))
		w.check(cluster.SetPaused(w.t.Context(), true, func(*manifest.Object) error { return nil }))
		change, err = w.planApply(call{file: file})
		w.check(err)
		if got := outline(change); got != "" || len(change.Drift) > 0 {
			w.t.Errorf("got %s", got)
		}
	})
}

func TestDeliverSecrets(t *testing.T) {
	set := func(kind, strategy string) string {
		return "; ClusterResourceSet/set: spec: {strategy: " + strategy + ", resources: [{kind: " + kind + ", name: payload}]}"
	}
	for name, c := range map[string]struct {
		payload, set string
		isDelivered  bool
	}{
		"a Secret":                 {"Secret/payload: stringData: {data: VALUE}", set("Secret", "ApplyOnce"), true},
		"a password in a manifest": {"ConfigMap/payload: data: {data: 'password: VALUE'}", set("ConfigMap", "ApplyOnce"), true},
		"another manifest":         {"ConfigMap/payload: data: {data: 'image: VALUE'}", set("ConfigMap", "ApplyOnce"), false},
		"a set that reconciles":    {"Secret/payload: stringData: {data: VALUE}", set("Secret", "Reconcile"), false},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				for i, value := range []string{"first-s3cret", "second-s3cret", "second-s3cret"} {
					w.apply(inputs{"MORE": strings.ReplaceAll(c.payload, "VALUE", value) + c.set})
					if sets := strings.Count(w.names(), kinds.ClusterResourceSet.Kind); (sets == 2) != (c.isDelivered && i > 0) {
						w.t.Errorf("after change %d: %s", i, w.names())
					}
				}
			})
		})
	}
}
