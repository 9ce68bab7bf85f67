package contract

import (
	"fmt"
	"strings"
	"testing"
)

// planeOf returns a cluster whose control plane is to have v1.33.99. It has a machine for each letter:
// healthy, unhealthy, deleting, and without a node: provisioned, or not at all. A capital one runs v1.33.99.
func planeOf(t *testing.T, machines string, initialized bool) *Cluster {
	t.Helper()
	documents := []string{
		fmt.Sprintf(`kind: Cluster, metadata: {name: demo}, status: {conditions: [{type: ControlPlaneInitialized, status: %q}]}`,
			map[bool]string{true: "True", false: "False"}[initialized]),
		"kind: Plane, metadata: {name: plane, uid: plane}, spec: {version: v1.33.99}, " +
			"status: {version: v1.33.1, versions: [{version: v1.33.99}]}",
	}
	for i, letter := range strings.Split(machines, "") {
		state, version := strings.ToLower(letter), "v1.33.1"
		if letter != state || state == "p" || state == "n" {
			version = "v1.33.99"
		}
		const joined = `nodeRef: {name: node}, conditions: [{type: EtcdMemberHealthy, status: "%s"}, {type: Ready, status: "False"}]`
		healthy := fmt.Sprintf(joined, "True")
		status := map[string]string{"h": healthy, "d": healthy, "u": fmt.Sprintf(joined, "False")}[state]
		documents = append(documents, fmt.Sprintf(
			"kind: Machine, metadata: {name: m%d, ownerReferences: [{uid: plane}], %s}, spec: {version: %s, providerID: %q}, status: {%s}",
			i, map[string]string{"d": `deletionTimestamp: "2026-01-01T00:00:00Z"`}[state], version, strings.Trim(state, "n"), status))
	}
	return clusterOf(t, documents...)
}

func TestCheckQuorum(t *testing.T) {
	// The first machine is the one to delete.
	for _, c := range []struct {
		machines                        string
		initialized, mayVote, isAllowed bool
	}{
		{"h", true, false, false},
		{"hh", true, false, false},
		{"hhh", true, false, true},
		{"uhh", true, false, true},
		{"hhu", true, false, false},
		{"hhd", true, false, false},
		{"hhhhu", true, false, true},
		{"hhp", true, false, false},
		{"ph", true, false, true},
		{"ph", true, true, false},
		{"phhh", true, true, true},
		{"phhu", true, true, false},
		{"p", false, true, true},
		{"p", true, false, false},
		// So looks a sound cluster just after a move.
		{"ppp", false, true, false},
		{"ppp", false, false, false},
	} {
		cluster := planeOf(t, c.machines, c.initialized)
		if err := cluster.CheckQuorum(cluster.Machines[0], c.mayVote); (err == nil) != c.isAllowed {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestLeavingAMistypedVersion(t *testing.T) {
	for _, c := range []struct {
		machines, target       string
		initialized, isAllowed bool
	}{
		{"hp", "v1.33.9", true, true},
		{"hn", "v1.33.1", true, true},
		{"hn", "v1.33.0", true, false},
		{"hn", "v1.35.0", true, false},
		{"hH", "v1.33.9", true, false},
		{"n", "v1.30.0", false, true},
		{"ppp", "v1.33.9", false, false},
	} {
		cluster := planeOf(t, c.machines, c.initialized)
		if err := cluster.CheckUpgrade(c.target, false); (err == nil) != c.isAllowed || c.isAllowed && !cluster.CanAbandonVersion() {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
