package apply

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kubetest"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

type planning func(*world) (*Change, error)

func applying(c call) planning  { return func(w *world) (*Change, error) { return w.planApply(c) } }
func upgrading(c call) planning { return func(w *world) (*Change, error) { return w.planUpgrade(c) } }

// forbidWrites fails the test if anything is written from now on.
func (w *world) forbidWrites() {
	w.Observe = func(user string, old, object *manifest.Object, _ manifest.Index) {
		w.t.Errorf("%s has changed %v into %v", user, old, object)
	}
}

func (w *world) wantError(err error, text string) {
	w.t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		w.t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func TestUnattended(t *testing.T) {
	company := bom{version: "v1.1.0", overlay: "v2.0.0"}
	hardened := company
	hardened.defaults = inputs{"PLANE": "audit: on"}
	scale := func(w *world) (*Change, error) { return w.planScale("", Size{Workers: new(0)}) }
	for name, row := range map[string]struct {
		planned planning
		want    error
	}{
		"apply adds workers":       {applying(call{bom: company, file: inputs{count: "4", "NOTE": "x"}}), nil},
		"apply deletes workers":    {applying(call{bom: company, file: inputs{count: "1", "NOTE": "x"}}), ErrDeclined},
		"apply deletes an object":  {applying(call{bom: company, file: inputs{count: "3"}}), ErrDeclined},
		"apply replaces machines":  {applying(call{bom: company, file: inputs{count: "3", "NOTE": "x", "IMAGE": "two"}}), ErrDeclined},
		"a scale deletes workers":  {scale, nil},
		"a value replaces":         {upgrading(call{bom: company, set: inputs{"IMAGE": "two"}}), nil},
		"a value deletes workers":  {upgrading(call{bom: company, set: inputs{count: "1"}}), nil},
		"the BOM replaces as well": {upgrading(call{bom: hardened, set: inputs{count: "4"}}), ErrDeclined},
		"only a name":              {upgrading(call{bom: hardened}), nil},
		"a version under any BOM":  {upgrading(call{bom: hardened, set: inputs{values.KubernetesVersion: "v1.33.2"}}), nil},
		"an older bundle":          {upgrading(call{bom: bom{overlay: "v2.0.0"}}), kube.ErrDowngrade},
		"a missing bundle":         {applying(call{bom: bom{version: "v1.1.0"}, file: inputs{count: "3", "NOTE": "x"}}), kube.ErrDowngrade},
		"a downgrade on purpose":   {upgrading(call{allow: Allow{Downgrade: true}}), nil},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				change, err := w.planApply(call{bom: company, file: inputs{count: "3", "NOTE": "x"}})
				w.check(w.carryOut(change, err, nil))
				if row.want != nil {
					w.forbidWrites()
				}
				change, err = row.planned(w)
				if err := w.carryOut(change, err, nil); !errors.Is(err, row.want) {
					w.t.Errorf("got %v, want %v", err, row.want)
				}
			})
		})
	}
}

func TestEmptyCountIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(inputs{count: "3"})
		_, err := w.planUpgrade(call{set: inputs{count: ""}})
		w.wantError(err, count+" is given as an empty text")
	})
}

// TestWhileAsking changes things between a plan and the answer to its question.
func TestWhileAsking(t *testing.T) {
	for name, row := range map[string]struct {
		meanwhile func(*world)
		// failure is a part of the error, or "" if the change is made.
		failure string
	}{
		"nothing":            {func(*world) {}, ""},
		"fewer machines":     {edit(workers, "spec.replicas", "1"), ""},
		"more machines":      {edit(workers, "spec.replicas", "5"), "now also replaces 5 machines"},
		"a field is edited":  {edit(controlPlane, "spec.ntp", "mine"), "spec.ntp was set by kubectl-edit"},
		"its Secret is made": {handMade("Secret/login: data: {a: bWluZQ==}"), "Secret/login"},
		"another run":        {func(w *world) { w.apply(inputs{"NOTE": "z"}) }, state.ErrOvertaken.Error()},
		"another cluster":    {func(w *world) { w.move() }, "someone else has made a cluster"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.apply(nil)
				w.edit(workers, "spec.replicas", "2")
				set := inputs{"IMAGE": "two", "PLANE": "ntp: two", "MORE": "Secret/login: data: {a: YQ==}"}
				change, err := w.planUpgrade(call{set: set})
				err = w.carryOut(change, err, func(string) bool {
					row.meanwhile(w)
					if row.failure != "" {
						w.forbidWrites()
					}
					return true
				})
				if row.failure != "" {
					w.wantError(err, row.failure)
				} else if got := at(w.follow(workers+">infrastructure"), "spec.image"); err != nil || got != "two" {
					w.t.Errorf("the workers have the image %v: %v", got, err)
				}
			})
		})
	}
}

func TestUseThatBeginsWhileAsking(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(inputs{"NOTE": "x"})
		change, err := w.planApply(call{})
		w.check(w.carryOut(change, err, func(string) bool {
			w.apply(inputs{values.ClusterName: "other", "NOTE": "x"})
			return true
		}))
		if w.find("ConfigMap/note") == nil {
			w.t.Error("the other cluster's ConfigMap is deleted")
		}
	})
}

// TestResumedCreation drops objects that a creation made before it was cut short.
func TestResumedCreation(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cutCreationShort(inputs{"WORKERS": "ab", "NOTE": "x"})
		change, err := w.planApply(call{})
		if err := w.carryOut(change, err, nil); !errors.Is(err, ErrDeclined) {
			w.t.Fatalf("without consent: %v", err)
		}
		w.Observe = func(_ string, _, _ *manifest.Object, all manifest.Index) {
			if named(all, "Cluster/demo") != nil && named(all, "MachineDeployment/b") != nil {
				w.t.Error("the dropped workers would get machines")
			}
		}
		w.apply(nil)
		if got, want := w.names(), "Cluster/demo MachineDeployment/a MachineTemplate/machines Plane/plane Secret/demo-lcm"; got != want {
			w.t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestFailedCreationIsTakenBack(t *testing.T) {
	for _, failing := range []string{"note", "empty"} {
		t.Run(failing, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.Intercept = func(r kubetest.Request) kubetest.Fault {
					return map[bool]kubetest.Fault{true: kubetest.Forbids}[r.IsWrite() && r.Key.Name == failing]
				}
				change, err := w.planApply(call{file: furnished})
				w.wantError(w.carryOut(change, err, yes), "nothing was created")
				w.wantNames("")
			})
		})
	}
}

// cutCreationShort makes all of a cluster but the Cluster.
func (w *world) cutCreationShort(file inputs) {
	w.Intercept = func(r kubetest.Request) kubetest.Fault {
		if r.IsWrite() && r.Key.Kind == "Cluster" {
			return kubetest.Fails
		}
		return kubetest.NoFault
	}
	change, err := w.planApply(call{file: file})
	w.wantError(w.carryOut(change, err, yes), "the same command goes on from here")
	w.Intercept = nil
}

func TestWaits(t *testing.T) {
	for name, row := range map[string]struct {
		// atRead is called at each read of the machines, once the change is made.
		atRead  func(w *world, reads int) kubetest.Fault
		failure string
	}{
		"the server fails for a while": {func(_ *world, reads int) kubetest.Fault {
			return map[bool]kubetest.Fault{true: kubetest.Fails}[reads < 10]
		}, ""},
		"the server hangs": {func(*world, int) kubetest.Fault { return kubetest.Hangs }, "timed out"},
		"another run takes the change back": {func(w *world, reads int) kubetest.Fault {
			if reads == 1 {
				change, err := w.planApply(call{user: "other"})
				w.check(w.carryOut(change, err, yes))
			}
			return kubetest.NoFault
		}, state.ErrOvertaken.Error()},
		"someone takes it back": {func(w *world, _ int) kubetest.Fault {
			w.edit(workers, "spec.replicas", "1")
			return kubetest.NoFault
		}, "someone has changed spec.replicas"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.apply(nil)
				change, err := w.planApply(call{file: inputs{count: "2"}})
				w.check(err)
				reads, start := 0, time.Now()
				w.Intercept = func(r kubetest.Request) kubetest.Fault {
					isMade := reads > 0 || machines(w.find(workers), manifest.NewIndex(w.All())) == 2
					if r.User != "lcm" || r.Method != http.MethodGet || r.Key.Kind != "Machine" || !isMade {
						return kubetest.NoFault
					}
					reads++
					return row.atRead(w, reads)
				}
				err = change.Run(w.t.Context(), workload.UpToDate, start.Add(time.Minute))
				if row.failure == "" {
					w.check(err)
				} else {
					w.wantError(err, row.failure)
				}
				// The clock is the bubble's.
				if reads == 0 || time.Since(start) > time.Minute+10*time.Second {
					w.t.Errorf("the wait took %v and %d reads", time.Since(start), reads)
				}
			})
		})
	}
}
