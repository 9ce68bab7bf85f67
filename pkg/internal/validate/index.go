package validate

import (
	"cmp"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// A reference names an object. An empty group or namespace matches any.
type reference struct {
	group, kind, namespace, name string
}

// classOf returns the reference to a Cluster's class. Its name is "" for other objects.
func classOf(cluster *manifest.Object) reference {
	name, namespace := kinds.ClassOf(cluster)
	return reference{kind: kinds.ClusterClass.Kind, name: name, namespace: cmp.Or(namespace, cluster.GetNamespace())}
}

type kindAndName struct{ kind, name string }

// An index finds the objects of a manifest.
type index struct {
	checks []*check
	byKind map[schema.GroupKind][]*manifest.Object
	byName map[kindAndName][]*check
	// names holds the names of each kind's objects.
	names map[string][]string
	// first holds the earliest check with each key, since a manifest may have an object twice.
	first map[manifest.Key]*check
	// machines returns the labels of the clusters' machines.
	machines func() map[machineLabel][]machineGroup
	// selectors holds the first deployment of a cluster with each selector.
	selectors map[machineLabel]*check
	// payloads holds the objects whose content was checked for a ClusterResourceSet, and parsed reads that content.
	payloads map[*check]bool
	parsed   *yamldoc.Reuser
}

func newIndex(checks []*check, parsed *yamldoc.Reuser) *index {
	x := &index{
		checks: checks, byKind: map[schema.GroupKind][]*manifest.Object{},
		parsed: parsed, byName: map[kindAndName][]*check{}, names: map[string][]string{},
		first: map[manifest.Key]*check{}, payloads: map[*check]bool{}, selectors: map[machineLabel]*check{},
	}
	x.machines = sync.OnceValue(x.machineLabels)
	for _, c := range checks {
		x.byKind[c.object.GroupKind()] = append(x.byKind[c.object.GroupKind()], c.object)
		kind, name := c.object.GetKind(), c.object.GetName()
		x.byName[kindAndName{kind, name}] = append(x.byName[kindAndName{kind, name}], c)
		x.names[kind] = append(x.names[kind], name)
		if x.first[c.object.Key()] == nil {
			x.first[c.object.Key()] = c
		}
	}
	return x
}

func (x *index) find(ref reference) *check {
	for _, c := range x.byName[kindAndName{ref.kind, ref.name}] {
		key := c.object.Key()
		if (ref.group == "" || ref.group == key.Group) && (ref.namespace == "" || key.Namespace == "" || ref.namespace == key.Namespace) {
			return c
		}
	}
	return nil
}

// asWritten returns the check of an object, and for a Cluster with a topology that of its written form.
func (x *index) asWritten(key manifest.Key) *check {
	c := x.first[key]
	if c != nil && c.origin != nil && key.GroupKind == kinds.Cluster {
		return c.origin.cluster
	}
	return c
}

// target returns the object of the manifest that the reference at a path names, or nil.
func (x *index) target(c *check, path ...string) *check {
	fields, _ := manifest.Path(path).In(c.object.Object).(map[string]any)
	ref, kind := manifest.New(fields), kinds.Referent(fields)
	return x.find(reference{
		group: kind.Group, kind: kind.Kind, name: ref.Text("name"), namespace: cmp.Or(ref.Text("namespace"), c.object.GetNamespace()),
	})
}

// clusterOf returns the Cluster that an object of core's names, or nil.
func (x *index) clusterOf(c *check) *check {
	return x.find(reference{
		group: kinds.CoreGroup, kind: kinds.Cluster.Kind, name: c.object.Text("spec", "clusterName"), namespace: c.object.GetNamespace(),
	})
}
