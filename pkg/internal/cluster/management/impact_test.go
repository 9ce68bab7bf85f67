package management

import (
	"errors"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
)

func TestImpactBeyond(t *testing.T) {
	t.Parallel()
	step := func(verb Verb, uid, value string) Step {
		live := parse(t, "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: ns, uid: "+uid+"}, stringData: {a: "+value+"}}")
		wanted := parse(t, "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: wanted}}")
		return Step{Verb: verb, live: live, drift: drift(live, wanted, true)}
	}
	tests := []struct {
		name          string
		shown, latest Step
		want          string
	}{
		{"the same", step(Replace, "a", "old"), step(Replace, "a", "old"), ""},
		{"less", step(Replace, "a", "old"), step(Update, "a", "wanted"), ""},
		{"now replaced", step(Update, "a", "wanted"), step(Replace, "a", "wanted"), "replaces Secret ns/s"},
		{"a namesake", step(Prune, "a", "wanted"), step(Prune, "b", "wanted"), "deletes Secret ns/s"},
		{"a secret that changed again", step(Update, "a", "old"), step(Update, "a", "rotated"), "Secret/s: a changes"},
	}
	for _, test := range tests {
		if got := strings.Join(impactOf(test.latest).beyond(impactOf(test.shown)), "; "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestConflictsNeedForce(t *testing.T) {
	t.Parallel()
	plan := &Plan{Changes: []Change{{Steps: []Step{{Verb: Update, conflicts: []Conflict{{field: "a", manager: "other"}}}}}}}
	if err := plan.checkConflicts(Request{}); !errors.Is(err, kube.ErrConflict) {
		t.Errorf("without force: %v", err)
	}
	if err := plan.checkConflicts(Request{ForceConflicts: true}); err != nil {
		t.Errorf("with force: %v", err)
	}
}
