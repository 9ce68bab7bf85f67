package apply

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// A BundleChange is a bundle that differs from the stored one. From or To is empty for one that comes or goes.
type BundleChange struct {
	Name     string
	From, To state.Bundle
}

// Bundles returns the bundles that have changed since the cluster's manifest was applied.
func (c *Change) Bundles() (changes []BundleChange) {
	if c.Record == nil || c.Record.Applied == nil || c.Record.Applied.Bundles == nil || c.Next == nil {
		return nil
	}
	byName := map[string]BundleChange{}
	for _, bundle := range c.Record.Applied.Bundles {
		byName[bundle.Name] = BundleChange{Name: bundle.Name, From: bundle}
	}
	for _, bundle := range c.Next.Bundles {
		byName[bundle.Name] = BundleChange{Name: bundle.Name, From: byName[bundle.Name].From, To: bundle}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if change := byName[name]; change.From != change.To {
			changes = append(changes, change)
		}
	}
	return changes
}

// checkBundles refuses a BOM in which a bundle that the cluster was made with is older, or missing. That is most often
// the wrong BOM, and would take from the cluster all that the right one gives it.
func (c *Change) checkBundles(o Options) {
	if c.Cluster == nil || c.Record == nil || o.Allow.Downgrade {
		return
	}
	// A bundle that no value activates is not in the revision, though the BOM has it.
	versions := map[string]string{}
	for _, bundle := range c.Next.Bundles {
		versions[bundle.Name] = bundle.Version
	}
	for _, bundle := range c.Record.Latest().Bundles {
		var problem string
		switch version := cmp.Or(versions[bundle.Name], o.VersionOf(bundle.Name)); {
		case version == "":
			problem = "which this BOM lacks"
		case label.IsOlder(version, bundle.Version):
			problem = "and this BOM's " + version + " would be a downgrade"
		default:
			continue
		}
		text := fmt.Sprintf("cluster %s was made with %s %s, %s", c.Name, bundle.Name, bundle.Version, problem)
		c.Conflicts = append(c.Conflicts, message.WithHint(message.Reword(kube.ErrDowngrade, text), message.Hint{
			CommandLine: "name the cluster's BOM with --bom, or pass --allow-downgrade",
			API:         "name the cluster's BOM in Options.BOM, or set AllowDowngrade",
		}))
	}
}
