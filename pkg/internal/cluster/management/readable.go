package management

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// checkReadable refuses to take a provider back to CRDs that cannot read the objects on the cluster.
func (c *Cluster) checkReadable(ctx context.Context, provider *component.Component, recorded state.Provider) error {
	name, wanted := provider.Bundle.Name, manifest.NewIndex(provider.Objects)
	// No apply prunes a CRD, so one may be left from a version before the installed one.
	isRecorded := recorded.Bundles[name] == c.Get(name).Version
	crds := slices.DeleteFunc(slices.Clone(c.crds), func(live *manifest.Object) bool {
		if older := wanted[live.Key()]; older != nil {
			return reflect.DeepEqual(live.Maps("spec", "versions"), older.Maps("spec", "versions"))
		}
		return ownerOf(live) != name || isRecorded && !slices.Contains(recorded.Objects, objectID(live))
	})
	found, err := syncx.Map(kube.Requests, crds, func(live *manifest.Object) (losses, error) {
		objects, err := c.listAll(ctx, kinds.DefinedBy(live))
		if err != nil {
			return losses{}, fmt.Errorf("it cannot go back while the objects of %s cannot be read: %w", live.GetName(), err)
		}
		return lossesOf(live, wanted[live.Key()], objects)
	})
	if err != nil {
		return err
	}
	var all losses
	for _, more := range found {
		all.data, all.status = append(all.data, more.data...), append(all.status, more.status...)
	}
	if len(all.data) > 0 {
		return errors.New("its CRDs cannot read what is stored, so nothing was changed; first delete these objects, " +
			"or take these fields out of them:\n  " + strings.Join(all.data, "\n  "))
	}
	if len(all.status) > 0 {
		c.Notify.Warnf("%s%s %s no longer reports %s", message.NotePrefix, name, provider.Bundle.Version, message.List(all.status))
	}
	return nil
}

// losses say what older CRDs cannot hold. A status is no reason to refuse: its controller works it out anew, as after a move.
type losses struct{ data, status []string }

// lossesOf compares a CRD's objects, as read in its storage version, with the older CRD, which is nil if there is none.
func lossesOf(live, older *manifest.Object, objects []*manifest.Object) (found losses, _ error) {
	storage := kinds.StorageVersion(live).Text("name")
	switch {
	case len(objects) == 0:
		return found, nil
	case older == nil:
		return losses{data: []string{fmt.Sprintf("there is no CRD %s for %s", live.GetName(), listObjects(objects))}}, nil
	case !slices.Contains(versionsOf(older), storage):
		loss := fmt.Sprintf("%s lacks %s, the stored version of %s", live.GetName(), storage, listObjects(objects))
		return losses{data: []string{loss}}, nil
	}
	definitions, err := kinds.Define([]*manifest.Object{live, older})
	if err != nil {
		return found, err
	}
	current, readers := definitions[0].Version(storage), []*kinds.Version{definitions[1].Version(storage)}
	// Without a webhook, the next write prunes an object to the schema of the older storage version too.
	if next := definitions[1].Version(kinds.StorageVersion(older).Text("name")); next != nil && !convertsByWebhook(older) {
		readers = append(readers, next)
	}
	holders := map[string][]*manifest.Object{}
	for _, object := range objects {
		fields, err := prunedFields(object, current, readers)
		if err != nil {
			return found, fmt.Errorf("%s: %w", live, err)
		}
		for _, field := range fields {
			if field[0] == "status" && current.HasStatus {
				found.status = append(found.status, field.String()+" of "+object.GetKind())
			} else {
				holders[field.String()] = append(holders[field.String()], object)
			}
		}
	}
	found.status = slices.Compact(slices.Sorted(slices.Values(found.status)))
	for _, field := range slices.Sorted(maps.Keys(holders)) {
		found.data = append(found.data, fmt.Sprintf("%s would be pruned from %s", field, listObjects(holders[field])))
	}
	return found, nil
}

// prunedFields returns the outermost fields of an object that some older schemas drop. A field that only has the current
// schema's default is none of them: nobody can remove it, and an upgrade brings it back.
func prunedFields(object *manifest.Object, current *kinds.Version, older []*kinds.Version) (fields []manifest.Path, _ error) {
	kept := object.Copy().Object
	for _, version := range older {
		schema, err := version.Schema()
		if err != nil {
			return nil, err
		}
		pruning.Prune(kept, schema, true)
	}
	schema, err := current.Schema()
	if err != nil {
		return nil, err
	}
	defaulting.Default(kept, schema)
	manifest.Walk(object.Object, func(field manifest.Path, value any) {
		if len(fields) > 0 && field.Within(fields[len(fields)-1]) {
			return
		}
		var isLost bool
		switch value.(type) {
		case map[string]any, []any:
			isLost = field.In(kept) == nil
		default:
			isLost = field.In(kept) != value
		}
		if isLost {
			fields = append(fields, slices.Clone(field))
		}
	})
	return fields, nil
}

func convertsByWebhook(crd *manifest.Object) bool {
	return crd.Text("spec", "conversion", "strategy") == "Webhook"
}

// listObjects names objects of one kind.
func listObjects(objects []*manifest.Object) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = path.Join(object.GetNamespace(), object.GetName())
	}
	return objects[0].GetKind() + " " + message.List(names)
}
