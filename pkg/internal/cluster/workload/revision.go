package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// templateRefs are where a control plane or a group of workers names what its machines are made of.
var templateRefs = []manifest.Path{
	{"spec", "machineTemplate", "spec", "infrastructureRef"},
	{"spec", "machineTemplate", "infrastructureRef"},
	{"spec", "template", "spec", "infrastructureRef"},
	{"spec", "template", "spec", "bootstrap", "configRef"},
}

// A Revision is a cluster's manifest before and after an upgrade. Only the difference reaches the cluster.
type Revision struct {
	Before, After []*manifest.Object
	// Attempted is the manifest of an upgrade that was cut short, which some live objects may have.
	Attempted []*manifest.Object
}

// outdated returns the forms that an object may have on the cluster, other than its new one.
func (r Revision) outdated(after *manifest.Object) []*manifest.Object {
	return slices.DeleteFunc([]*manifest.Object{find(r.Attempted, after.Key()), find(r.Before, after.Key())}, func(form *manifest.Object) bool {
		return form == nil || reflect.DeepEqual(form.Object, after.Object)
	})
}

// A rollout is a Revision as changes to live objects.
type rollout struct {
	*Cluster
	// added holds the new templates and other new objects.
	added []*manifest.Object
	// renamed maps each replaced template to the name of its successor.
	renamed map[manifest.Key]string
	edits   map[manifest.Key]edit
	order   []manifest.Key
}

// owners returns the objects whose machines an upgrade replaces directly.
func (c *Cluster) owners() []*manifest.Object {
	if c.HasTopology() || c.ControlPlane == nil {
		return c.ownWorkers()
	}
	return append([]*manifest.Object{c.ControlPlane}, c.ownWorkers()...)
}

// Snapshot returns the live objects that an upgrade's overlay can change, as a manifest.
func (c *Cluster) Snapshot(ctx context.Context) ([]*manifest.Object, error) {
	live := append([]*manifest.Object{c.Object}, c.owners()...)
	for _, owner := range c.owners() {
		for _, path := range templateRefs {
			template, err := c.follow(ctx, owner, path...)
			if err != nil {
				return nil, err
			}
			if template != nil && find(live, template.Key()) == nil {
				live = append(live, template)
			}
		}
	}
	for i, object := range live {
		live[i] = bare(object, object.GetName())
	}
	return live, nil
}

// Images returns the revision that takes only the machines' infrastructure, and a topology's
// variables, from a manifest. It is for a cluster of which it is not known what it was made from.
func Images(objects []*manifest.Object) Revision {
	var revision Revision
	for _, object := range objects {
		before := manifest.New(object.DeepCopy().Object)
		if class, _ := kinds.ClassOf(object); class != "" {
			before.Put(nil, "spec", "topology", "variables")
		}
		for _, owner := range objects {
			if slices.ContainsFunc(templateRefs[:3], func(path manifest.Path) bool { return referent(owner, path...) == object.Key() }) {
				delete(before.Object, "spec")
			}
		}
		revision.Before, revision.After = append(revision.Before, before), append(revision.After, object)
	}
	return revision
}

// bare copies an object without what the server and the controllers added.
func bare(object *manifest.Object, name string) *manifest.Object {
	copied := manifest.New(object.DeepCopy().Object)
	delete(copied.Object, "status")
	copied.Object["metadata"] = map[string]any{"name": name, "namespace": object.GetNamespace()}
	copied.SetLabels(object.GetLabels())
	return copied
}

func find(objects []*manifest.Object, key manifest.Key) *manifest.Object {
	if index := slices.IndexFunc(objects, func(object *manifest.Object) bool { return object.Key() == key }); index >= 0 {
		return objects[index]
	}
	return nil
}

// roll works out what a revision changes on the cluster.
func (c *Cluster) roll(ctx context.Context, revision Revision) (*rollout, error) {
	r := &rollout{Cluster: c, renamed: map[manifest.Key]string{}, edits: map[manifest.Key]edit{}}
	for _, after := range revision.After {
		var err error
		switch outdated := revision.outdated(after); {
		case find(revision.Before, after.Key()) == nil:
			r.added = append(r.added, after)
		case len(outdated) == 0:
		case after.GroupKind() == kinds.ClusterClass:
			err = errShared(after)
		case strings.HasSuffix(after.GetKind(), "Template"):
			err = r.rotateTemplate(ctx, revision, outdated, after)
		default:
			err = r.merge(ctx, outdated, after)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, before := range slices.Concat(revision.Before, revision.Attempted) {
		if find(revision.After, before.Key()) == nil {
			c.client.Notify.Warnf("the new manifest lacks %s; an upgrade deletes nothing, so remove it with kubectl", before)
		}
	}
	return r, nil
}

func errShared(object *manifest.Object) error {
	return fmt.Errorf("this would change %s, which is not this cluster's alone; change the topology's variables instead, or apply a new ClusterClass", object)
}

func (r *rollout) merge(ctx context.Context, outdated []*manifest.Object, after *manifest.Object) error {
	live, err := r.client.Live(ctx, after)
	if live == nil {
		r.client.Notify.Warnf("%s is not on the cluster, so its changes are left out", after)
		return err
	}
	r.order = append(r.order, after.Key())
	r.edits[after.Key()] = edit{after, func(latest *manifest.Object) { latest.Object = mergeObject(latest, outdated, after) }}
	return nil
}

// rotateTemplate makes the successors of a template: templates cannot be changed, and machines are replaced
// only when their template's name changes. The live name may differ from the manifest's for that reason.
func (r *rollout) rotateTemplate(ctx context.Context, revision Revision, outdated []*manifest.Object, after *manifest.Object) error {
	used := false
	for _, owner := range r.owners() {
		planned := find(revision.After, owner.Key())
		for _, path := range templateRefs {
			key := referent(owner, path...)
			names := planned != nil && slices.ContainsFunc(templateRefs, func(path manifest.Path) bool { return referent(planned, path...) == after.Key() })
			if key.GroupKind != after.GroupKind() || !names && key != after.Key() {
				continue
			}
			live, err := r.client.Get(ctx, after.GroupVersionKind(), key.Namespace, key.Name)
			if live == nil {
				return cmp.Or(err, fmt.Errorf("%s names %s/%s, which does not exist", owner, key.Kind, key.Name))
			}
			spec := mergeObject(live, outdated, after)["spec"]
			if used = true; r.renamed[key] != "" || reflect.DeepEqual(spec, live.Object["spec"]) {
				continue
			}
			content, _ := json.Marshal(spec) // it came from JSON
			successor := bare(live, after.GetName()+"-"+digest.FromBytes(content).Encoded()[:6])
			successor.Object["spec"] = spec
			r.added, r.renamed[key] = append(r.added, successor), successor.GetName()
		}
	}
	if !used && r.HasTopology() {
		return errShared(after)
	}
	if !used {
		r.client.Notify.Warnf("no machines of the cluster are made from %s, so its changes are left out", after)
	}
	return nil
}

// take returns one edit with all changes to an object that holds a version, so that its machines are
// replaced only once.
func (r *rollout) take(object *manifest.Object, version string, at ...string) edit {
	planned, isPlanned := r.edits[object.Key()]
	delete(r.edits, object.Key())
	return edit{cmp.Or(planned.object, object), func(latest *manifest.Object) {
		if isPlanned {
			planned.change(latest)
		}
		for _, path := range templateRefs {
			if name := r.renamed[referent(latest, path...)]; name != "" {
				path.With("name").Set(latest.Object, name)
			}
		}
		// A managed pool may leave the version to its control plane.
		if latest.Text(at...) != "" {
			latest.Put(version, at...)
		}
	}}
}
