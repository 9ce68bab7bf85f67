package generate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// ClusterOf names a member's cluster without rendering it. namespace, if not "", is a default that goes over the BOM's.
func (g *Generator) ClusterOf(fleet *Fleet, member values.Member, namespace string) types.NamespacedName {
	return g.clusterOf(Inputs{Sources: fleet.Shared.Under(member.Values)}.Set(g.Notify.Silenced()), namespace)
}

func (g *Generator) clusterOf(set *values.Set, namespace string) types.NamespacedName {
	set.SetDefaults(g.BOM.ValuesFor(nil))
	name, _ := set.Lookup(values.ClusterName)
	given, _ := set.Given(values.Namespace)
	if given.Source == values.FromBOM {
		return types.NamespacedName{Name: name.Text, Namespace: cmp.Or(namespace, given.Text, "default")}
	}
	return types.NamespacedName{Name: name.Text, Namespace: cmp.Or(given.Text, namespace, "default")}
}

// SelectClusters leaves a fleet with the members that some names mean, in the file's order. No names select all. namespace is
// as in ClusterOf.
func (g *Generator) SelectClusters(fleet *Fleet, names []string, namespace string) error {
	if len(names) == 0 {
		return nil
	}
	var faults []error
	clusters := make([]types.NamespacedName, len(fleet.Members))
	for i, member := range fleet.Members {
		// An entry that cannot be read may be the one that is meant.
		if member.Err != nil {
			faults = append(faults, member.Err)
		}
		clusters[i] = g.ClusterOf(fleet, member, namespace)
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	isSelected := map[types.NamespacedName]bool{}
	for _, name := range names {
		cluster, err := findCluster(clusters, name)
		isSelected[cluster], faults = true, append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	all := fleet.Members
	fleet.Members = nil
	for i, member := range all {
		if isSelected[clusters[i]] {
			fleet.Members = append(fleet.Members, member)
		} else {
			fleet.leftOut = append(fleet.leftOut, member)
		}
	}
	return nil
}

// findCluster returns the one cluster that NAME or NAMESPACE/NAME means.
func findCluster(clusters []types.NamespacedName, name string) (found types.NamespacedName, _ error) {
	var known, matches []string
	for _, cluster := range clusters {
		spelling := cluster.Name
		if strings.Contains(name, "/") {
			spelling = cluster.String()
		}
		switch {
		case cluster.Name == "":
		case spelling == name:
			found, matches = cluster, append(matches, cluster.String())
		case !slices.Contains(known, spelling):
			known = append(known, spelling)
		}
	}
	switch matches = slices.Compact(slices.Sorted(slices.Values(matches))); {
	case len(matches) == 1:
		return found, nil
	case len(matches) > 1:
		return found, fmt.Errorf("the fleet has several clusters %q; did you mean %s?", name, strings.Join(matches, " or "))
	}
	hint := message.DidYouMean(name, known)
	if hint == "" && len(known) > 0 {
		hint = "; it has " + message.List(known)
	}
	return found, message.NotFound(fmt.Errorf("the fleet has no cluster %q%s", name, hint))
}
