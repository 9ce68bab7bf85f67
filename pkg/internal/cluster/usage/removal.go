package usage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Removal asks whether live objects that lcm applied for a cluster may be deleted. Each occasion has a constructor.
type Removal struct {
	cluster    manifest.Key
	candidates []*manifest.Object
	// after has the cluster's objects as they will be by then. They take the place of the live ones.
	after      manifest.Index
	afterEdges edges
	// isOutgoing reports whether one of the cluster's own objects is on its way out, so that its references do not count.
	isOutgoing func(*manifest.Object) bool
	// ends says that the cluster is deleted too.
	ends   bool
	traits contract.Traits
}

// Unused is for objects that may be deleted only if nothing refers to them now: superseded templates, and what a failed run made.
func Unused(cluster manifest.Key, objects []*manifest.Object, traits contract.Traits) Removal {
	return Removal{cluster: cluster, candidates: objects, traits: traits, isOutgoing: func(*manifest.Object) bool { return false }}
}

// Dropped is for objects that have left a manifest, of which remaining is the rest. Superseded templates do not
// hold them, nor does what the controllers have made from the old manifest.
func Dropped(cluster manifest.Key, objects, remaining []*manifest.Object, superseded map[manifest.Key]bool) Removal {
	isOutgoing := func(object *manifest.Object) bool {
		isMade := contract.FollowsTopology(object) || object.GroupKind() == kinds.MachineSet && metav1.GetControllerOf(object) != nil
		return superseded[object.Key()] || isMade && isPartOf(object, cluster)
	}
	return Removal{
		cluster: cluster, candidates: objects, after: manifest.NewIndex(remaining), afterEdges: edgesOf(remaining), isOutgoing: isOutgoing,
	}
}

// WithCluster is for the objects of a cluster that is deleted. Other clusters that are being deleted do not hold them.
func WithCluster(cluster manifest.Key, objects []*manifest.Object) Removal {
	return Removal{cluster: cluster, candidates: objects, ends: true, isOutgoing: func(*manifest.Object) bool { return false }}
}

// A Verdict says whether an object may be deleted.
type Verdict struct {
	Object *manifest.Object
	// Reason says why it stays, as in "cluster a/b uses it". It is "" if it may be deleted.
	Reason string
	// After lists the other Clusters, all being deleted, which need it until they are gone.
	After []*manifest.Object
}

// Judge is the only answer to "may lcm delete this?". It returns a verdict for each object, in their order.
func (g *Graph) Judge(ctx context.Context, r Removal) ([]Verdict, error) {
	verdicts, scopes, deleted := make([]Verdict, len(r.candidates)), make([]*scope, len(r.candidates)), map[manifest.Key]bool{}
	for i, object := range r.candidates {
		s, err := g.scopeFor(ctx, object.Key())
		if err != nil {
			return nil, err
		}
		scopes[i], verdicts[i] = s, s.judgeAlone(r, object)
		deleted[object.Key()] = verdicts[i].Reason == ""
	}
	// An object that stays keeps those that it refers to, so this repeats until no more stay. Its kind may be
	// one that no scope lists.
	among := edgesOf(r.candidates)
	for isSettled := false; !isSettled; {
		isSettled = true
		for i, object := range r.candidates {
			if !deleted[object.Key()] {
				continue
			}
			if holder := scopes[i].holder(r, object.Key(), among, deleted); holder != nil {
				verdicts[i] = Verdict{Object: object, Reason: describe(holder, object.GetNamespace()) + " uses it"}
				deleted[object.Key()], isSettled = false, false
			}
		}
	}
	return verdicts, nil
}

// judgeAlone applies the rules that do not depend on which other objects are deleted.
func (s *scope) judgeAlone(r Removal, object *manifest.Object) Verdict {
	key, verdict := object.Key(), Verdict{Object: object}
	others := s.clustersUsing(key)
	// A scope lacks Kubernetes' own kinds, so it has not seen the cluster's label on a Secret.
	for _, cluster := range s.clustersOf(object) {
		others[cluster] = true
	}
	delete(others, r.cluster)
	byName := func(a, b manifest.Key) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	}
	for _, other := range slices.SortedFunc(maps.Keys(others), byName) {
		if r.ends && s.isEnding(r, other) {
			verdict.After = append(verdict.After, s.objects[other])
			delete(others, other)
		}
	}
	switch users := append(names(others), s.unknownUsers(r.cluster, key)...); {
	case contract.IsProtected(object):
		verdict.Reason = "it has the annotation " + contract.ProtectionAnnotation
	case key.GroupKind == kinds.Namespace, key.GroupKind == kinds.CRD:
		verdict.Reason = "other objects would be deleted with it"
	case r.ends && s.isEndingPart(r, object):
		// Cluster API deletes it, whatever lcm finds.
	case len(users) > 0:
		verdict.Reason = Using(users)
	}
	return verdict
}

// Using says of some users that they use an object.
func Using(users []string) string {
	if len(users) == 1 {
		return users[0] + " uses it"
	}
	return message.List(users) + " use it"
}

// holder returns an object that stays and refers to another, or nil. among has the candidates' own references.
func (s *scope) holder(r Removal, key manifest.Key, among edges, deleted map[manifest.Key]bool) *manifest.Object {
	if object := s.objects[key]; r.ends && object != nil && s.isEndingPart(r, object) {
		return nil
	}
	if remaining := r.afterEdges.referrers(key); len(remaining) > 0 {
		return remaining[0]
	}
	for _, referrer := range slices.Concat(s.referrers(key), among.referrers(key), s.readersOfDerived(key, r.traits)) {
		from := referrer.Key()
		endsToo := r.ends && (s.isEndingPart(r, referrer) || slices.ContainsFunc(s.appliedFor[from], func(cluster manifest.Key) bool {
			return cluster != r.cluster && s.isEnding(r, cluster)
		}))
		if !deleted[from] && r.after[from] == nil && !r.isOutgoing(referrer) && !endsToo {
			return referrer
		}
	}
	return nil
}

// readersOfDerived returns the objects that read a Secret which its provider would delete with a template.
func (s *scope) readersOfDerived(template manifest.Key, traits contract.Traits) (found []*manifest.Object) {
	if !strings.HasSuffix(template.Kind, "MachineTemplate") {
		return nil
	}
	for name := range s.edges {
		if traits.IsDerived(name, template) {
			found = append(found, s.referrers(manifest.Key{GroupKind: kinds.Secret, Namespace: template.Namespace, Name: name})...)
		}
	}
	return found
}

// isEnding reports whether a cluster is the one that is deleted, or is being deleted already.
func (s *scope) isEnding(r Removal, cluster manifest.Key) bool {
	return cluster == r.cluster || s.objects[cluster] != nil && s.objects[cluster].IsDeleting()
}

// isEndingPart reports whether Cluster API, or the garbage collector, deletes an object with such a cluster. A template
// that several clusters own is not one, since it lasts as long as any of them.
func (s *scope) isEndingPart(r Removal, object *manifest.Object) bool {
	for _, cluster := range s.clusters[object.GetNamespace()] {
		if !s.isEnding(r, cluster.Key()) {
			continue
		}
		key := object.Key()
		isGroup := key.Group == kinds.CoreGroup || contract.FollowsTopology(object) || metav1.GetControllerOf(object) != nil
		isNamed := key == contract.ControlPlaneOf(cluster) || key == contract.InfrastructureOf(cluster)
		if isNamed || isGroup && isPartOf(object, cluster.Key()) {
			return true
		}
		// What someone made by hand for this cluster alone, core has given to it.
		isCandidate := slices.ContainsFunc(r.candidates, func(other *manifest.Object) bool { return other.Key() == key })
		if !isCandidate && len(object.GetOwnerReferences()) == 1 && object.HasOwner(cluster) {
			return true
		}
	}
	return false
}

func isPartOf(object *manifest.Object, cluster manifest.Key) bool {
	return object.GetNamespace() == cluster.Namespace && contract.ClusterName(object) == cluster.Name
}

// describe names an object, with its namespace if that is another.
func describe(object *manifest.Object, namespace string) string {
	if other := object.GetNamespace(); other != namespace && other != "" {
		return object.String() + " in namespace " + other
	}
	return object.String()
}
