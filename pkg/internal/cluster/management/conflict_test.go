package management

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// managedSecret returns a Secret whose entry a is "old", with managers that are each NAME:OPERATION:MAP.
func managedSecret(t *testing.T, labels, managers string) *manifest.Object {
	var entries []string
	for manager := range strings.FieldsSeq(managers) {
		parts := strings.Split(manager, ":")
		const entry = `{manager: %s, operation: %s, fieldsV1: {"f:%s": {"f:a": {}}}}`
		entries = append(entries, fmt.Sprintf(entry, parts[0], parts[1], parts[2]))
	}
	return parse(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, data: {a: b2xk}, metadata: {name: s, namespace: ns, labels: {%s}, "+
		"managedFields: [%s]}}", labels, strings.Join(entries, ", ")))
}

func TestConflicts(t *testing.T) {
	t.Parallel()
	const conflict = "Secret ns/s: data.a was changed by other"
	tests := []struct{ name, managers, fields, value, want string }{
		{"changed by another", "other:Update:data", ".data.a", "new", conflict},
		{"not taken", "other:Update:data", ".data.b", "new", ""},
		{"shared with lcm", "lcm:Apply:data other:Update:data", ".data.a", "new", ""},
		{"lcm's own update", "lcm:Update:data", ".data.a", "new", ""},
		{"clusterctl's", "clusterctl:Update:data", ".data.a", "new", ""},
		{"applied as stringData", "lcm:Apply:data other:Apply:stringData", ".stringData.a", "new", conflict},
		{"the same as stringData", "lcm:Apply:data other:Apply:stringData", ".stringData.a", "old", ""},
		{"lcm applied only stringData", "lcm:Apply:stringData other:Update:data", ".data.a", "new", conflict},
		{"both spellings", "other:Apply:stringData other:Update:data", ".data.a .stringData.a", "new", conflict},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			wanted := parse(t, "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: "+test.value+"}}")
			found := conflicts(managedSecret(t, "", test.managers), wanted, strings.Fields(test.fields))
			if got := strings.Join(texts(found), "; "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestTakeoverAndAdoption(t *testing.T) {
	t.Parallel()
	const labelled = `clusterctl.cluster.x-k8s.io: ""`
	recorded := []string{"Secret/ns/s"}
	tests := []struct {
		name, labels, managers string
		recorded               []string
		isTakeover, isAdopted  bool
	}{
		{"lcm's", labelled, "lcm:Apply:data", recorded, false, false},
		{"with an addition", labelled, "lcm:Apply:data kubectl-client-side-apply:Update:data", recorded, false, false},
		{"clusterctl's", labelled, "clusterctl:Update:data", recorded, true, true},
		{"clusterctl's, stopped by lcm", labelled, "clusterctl:Update:data lcm:Update:data", nil, true, true},
		{"upgraded by clusterctl", labelled, "lcm:Apply:data clusterctl:Update:data", recorded, false, true},
		{"made by hand", "", "kubectl-create:Update:data", nil, true, true},
		{"made again by hand", "", "kubectl-create:Update:data", recorded, false, false},
	}
	for _, test := range tests {
		step := &Step{live: managedSecret(t, test.labels, test.managers)}
		step.isTakeover = isTakeover(step.live, test.recorded)
		if step.isTakeover != test.isTakeover || needsAdoption(step) != test.isAdopted {
			t.Errorf("%s: takeover %t, adoption %t", test.name, step.isTakeover, needsAdoption(step))
		}
	}
}

func TestSpellBothWays(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]string{
		"stringData: {a: old}":                  "map[a:b2xk] map[a:old]",
		"data: {a: b2xk}":                       "map[a:b2xk] map[a:old]",
		"data: {a: bmV3}, stringData: {a: old}": "map[a:b2xk] map[a:old]",
		"data: {binary: /w==}":                  "map[binary:/w==] <nil>",
		"data: {a: no base64}":                  "map[a:no base64] <nil>",
	} {
		secret := forApply(parse(t, "{apiVersion: v1, kind: Secret, metadata: {name: s}, "+fields+"}"))
		if got := fmt.Sprint(secret.Object["data"], secret.Object["stringData"]); got != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}
