package contract

import (
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

func on(group string, effect Effect, count int) Impact {
	key := manifest.Key{GroupKind: kinds.MachineDeployment, Name: group}
	return Impact{Machines: []MachineChange{{Group: key, Effect: effect, Count: count, id: groupID{Key: key}, autoscaled: group == "auto"}}}
}

func deletes(namespace, name string) Impact {
	return Impact{Deleted: []manifest.Key{{GroupKind: kinds.Secret, Namespace: namespace, Name: name}}}
}

func TestBeyond(t *testing.T) {
	for _, c := range []struct {
		name            string
		allowed, impact Impact
		isCovered       bool
	}{
		{"the same", on("a", Replace, 2), on("a", Replace, 2), true},
		{"fewer", on("a", Delete, 2), on("a", Delete, 1), true},
		{"more", on("a", Replace, 2), on("a", Replace, 3), false},
		{"any number is allowed", on("a", Delete, 0), on("a", Delete, 9), true},
		{"an unknown number", on("a", Delete, 2), on("a", Delete, 0), false},
		{"another group", on("a", Replace, 2), on("b", Replace, 2), false},
		{"deleted for replaced", on("a", Replace, 2), on("a", Delete, 1), false},
		{"replaced for deleted", on("a", Delete, 2), on("a", Replace, 1), false},
		{"replaced for possibly replaced", on("a", MayReplace, 2), on("a", Replace, 2), true},
		{"replaced for outdated", on("a", OnDelete, 2), on("a", Replace, 2), false},
		{"outdated", Impact{}, on("a", OnDelete, 2), true},
		{"a service's upgrade", on("a", Managed, 0), on("a", Managed, 0), true},
		{"a service's upgrade, unasked", Impact{}, on("a", Managed, 0), false},
		{"the autoscaler has added machines", on("auto", Replace, 2), on("auto", Replace, 5), true},
		{"more of those are deleted", on("auto", Delete, 2), on("auto", Delete, 5), false},
		{"the same object", deletes("ns", "a"), deletes("ns", "a"), true},
		{"a namesake", deletes("ns", "a"), deletes("other", "a"), false},
	} {
		if more := c.impact.Beyond(c.allowed); more.IsEmpty() != c.isCovered || !c.isCovered && more.String() != c.impact.String() {
			t.Errorf("%s: got %q", c.name, more)
		}
	}
}

func TestImpactString(t *testing.T) {
	for want, impact := range map[string]Impact{
		"":                             on("a", OnDelete, 2),
		"upgrades MachineDeployment/a": on("a", Managed, 0),
		"may replace the machines of MachineDeployment/a": on("a", MayReplace, 0),
		"replaces 1 machine of MachineDeployment/b, and deletes 2 machines of MachineDeployment/a, Secret/s": deletes("ns", "s").
			With(on("a", Delete, 2)).With(on("b", Replace, 1)),
	} {
		if got := impact.String(); got != want || impact.IsEmpty() != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
