package cli

import (
	"maps"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestPairs(t *testing.T) {
	for _, c := range []struct {
		name      string
		arguments []string
		want      map[string]string
	}{
		{"the first = splits", []string{"A=b=c"}, map[string]string{"A": "b=c"}},
		{"an empty value", []string{"A="}, map[string]string{"A": ""}},
		{"a later one wins", []string{"A=1", "A=2"}, map[string]string{"A": "2"}},
		{"no key", []string{"=hunter22"}, nil},
		{"no =", []string{"A=1", "hunter22"}, nil},
	} {
		got, err := pairs("--set", c.arguments)
		if !maps.Equal(got, c.want) || (err == nil) != (c.want != nil) || err != nil && strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%s: got %v, %v", c.name, got, err)
		}
	}
}

func TestClusterFlags(t *testing.T) {
	for _, c := range []struct {
		arguments string
		holds     func(f clusterFlags) bool
	}{
		{"--flavor prod --target-namespace a", func(f clusterFlags) bool { return f.cluster.Plan == "prod" && f.cluster.Namespace == "a" }},
		{"--controlplane-machine-count 3", func(f clusterFlags) bool { return *f.cluster.ControlPlaneMachineCount == 3 }},
		{"-w 0", func(f clusterFlags) bool {
			return *f.cluster.WorkerMachineCount == 0 && f.cluster.ControlPlaneMachineCount == nil
		}},
		{"--validate STRICT", func(f clusterFlags) bool { return f.validation == "strict" }},
		{"--set A=b,c", func(f clusterFlags) bool { return len(f.set) == 1 && f.validation == "on" }},
		{"-w -1", nil},
		{"-c 1.5", nil},
		{"--validate maybe", nil},
	} {
		var flags clusterFlags
		cmd := &cobra.Command{}
		flags.add(&app{}, cmd)
		err := cmd.ParseFlags(strings.Fields(c.arguments))
		if (err != nil) != (c.holds == nil) || err == nil && !c.holds(flags) {
			t.Errorf("%s: got %+v, %v", c.arguments, flags, err)
		}
	}
}
