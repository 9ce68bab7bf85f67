// Package usage says who uses an object on a management cluster, and so whether lcm may change or delete it.
// It fails closed: what cannot be read counts as a use.
package usage

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Graph holds the references between a server's objects, as they were when it was first asked. It is safe for concurrent use.
type Graph struct {
	client *kube.Client
	// scopes holds a namespace's objects, and under "" those of all namespaces.
	scopes syncx.Memo[string, *scope]
}

// New returns a Graph that has yet to read anything.
func New(client *kube.Client) *Graph { return &Graph{client: client} }

// scopeFor returns all that could refer to an object.
func (g *Graph) scopeFor(ctx context.Context, key manifest.Key) (*scope, error) {
	if contract.IsLocal(key.GroupKind) || addon.IsPart(key) {
		s, err := g.scopeOf(ctx, key.Namespace)
		// A class lends its templates to the clusters of every namespace.
		isClass := func(object *manifest.Object) bool { return object.GroupKind() == kinds.ClusterClass }
		if err != nil || !slices.ContainsFunc(s.referrers(key), isClass) {
			return s, err
		}
	}
	return g.scopeOf(ctx, "")
}

func (g *Graph) scopeOf(ctx context.Context, namespace string) (*scope, error) {
	return g.scopes.Get(namespace, func() (*scope, error) { return read(ctx, g.client, namespace) })
}

// OtherUsers names the clusters, other than own, that use an object, and what may use it and cannot be read.
func (g *Graph) OtherUsers(ctx context.Context, own, key manifest.Key) ([]string, error) {
	s, err := g.scopeFor(ctx, key)
	if err != nil {
		return nil, err
	}
	users := s.clustersUsing(key)
	delete(users, own)
	return append(names(users), s.unknownUsers(own, key)...), nil
}

// IsUsedOutside reports whether a cluster of another namespace uses an object, or may do so.
func (g *Graph) IsUsedOutside(ctx context.Context, key manifest.Key, namespace string) (bool, error) {
	s, err := g.scopeFor(ctx, key)
	if err != nil {
		return false, err
	}
	for cluster := range s.clustersUsing(key) {
		if cluster.Namespace != namespace {
			return true, nil
		}
	}
	return len(s.unknownUsers(manifest.Key{Namespace: namespace}, key)) > 0, nil
}

func names(clusters map[manifest.Key]bool) (found []string) {
	for key := range clusters {
		found = append(found, fmt.Sprintf("cluster %s/%s", key.Namespace, key.Name))
	}
	slices.Sort(found)
	return found
}

// unknownUsers describes what could not be read. A record hides what its cluster applied, and not what that cluster
// refers to, so a damaged one does not hold the objects of other teams' namespaces.
func (s *scope) unknownUsers(own, key manifest.Key) (found []string) {
	for _, gap := range s.gaps {
		isNear := gap.record.Namespace == key.Namespace || key.Namespace != own.Namespace
		if gap.record == (manifest.Key{}) || isNear && gap.record != own {
			found = append(found, gap.text)
		}
	}
	if s.searched != nil && key.Namespace != "" && !slices.Contains(s.searched, key.Namespace) {
		found = append(found, "possibly an object in namespace "+key.Namespace+", which lcm has not listed")
	}
	// One is reason enough, and a user without the rights would get one for each kind.
	return found[:min(len(found), 1)]
}

// clustersUsing follows the references to an object up to the clusters at which they start.
func (s *scope) clustersUsing(start manifest.Key) map[manifest.Key]bool {
	clusters, seen := map[manifest.Key]bool{}, map[manifest.Key]bool{start: true}
	for queue := []manifest.Key{start}; len(queue) > 0; queue = queue[1:] {
		key := queue[0]
		for _, cluster := range s.appliedFor[key] {
			clusters[cluster] = true
		}
		if object := s.objects[key]; object != nil {
			for _, cluster := range s.clustersOf(object) {
				clusters[cluster] = true
			}
		}
		// Whatever names a Cluster belongs to it, and does not use what it uses.
		if key.GroupKind == kinds.Cluster {
			continue
		}
		for _, referrer := range s.referrers(key) {
			if !seen[referrer.Key()] {
				seen[referrer.Key()] = true
				queue = append(queue, referrer.Key())
			}
		}
	}
	return clusters
}

// clustersOf returns the cluster that an object is part of, or those that it selects as an add-on.
func (s *scope) clustersOf(object *manifest.Object) (clusters []manifest.Key) {
	own := manifest.Key{GroupKind: kinds.Cluster, Namespace: object.GetNamespace(), Name: contract.ClusterName(object)}
	if s.objects[own] != nil {
		clusters = append(clusters, own)
	}
	if selector := contract.ClusterSelector(object); selector != nil {
		for _, cluster := range s.clusters[object.GetNamespace()] {
			if selector.Matches(labels.Set(cluster.GetLabels())) {
				clusters = append(clusters, cluster.Key())
			}
		}
	}
	return clusters
}

// edges holds the mentions of each name.
type edges map[string][]edge

type edge struct {
	contract.Mention
	from *manifest.Object
}

func edgesOf(objects []*manifest.Object) edges {
	all := edges{}
	for _, object := range objects {
		for _, mention := range contract.Mentions(object) {
			all[mention.Name] = append(all[mention.Name], edge{mention, object})
		}
	}
	return all
}

// referrers returns the objects whose spec may name an object.
func (e edges) referrers(key manifest.Key) (found []*manifest.Object) {
	for _, edge := range e[key.Name] {
		if edge.Names(key) && edge.from.Key() != key {
			found = append(found, edge.from)
		}
	}
	return found
}
