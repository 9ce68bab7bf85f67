package generate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A ClusterChange is what another BOM does to one cluster's manifest.
type ClusterChange struct {
	Name, Namespace string
	Objects         []ObjectChange
	Machines        []validate.Replacement
}

// An ObjectChange is what it does to one object.
type ObjectChange struct {
	Action plan.Action
	Key    manifest.Key
	Fields []apply.Field
}

// DiffFleet renders each member with g's BOM and with that of next, and returns the differences. The new manifests must pass validation.
func (g *Generator) DiffFleet(ctx context.Context, next *Generator, fleet *Fleet, mode validate.Mode) ([]ClusterChange, error) {
	changes, errs := syncx.Each(syncx.Cores(), fleet.Members, func(member values.Member) (ClusterChange, error) {
		in, err := fleet.Inputs(member)
		if err != nil {
			return ClusterChange{}, fmt.Errorf("%s: %w", member.Place, err)
		}
		old, err := g.Render(ctx, in.Set(g.Notify), in.Overlays)
		if err != nil {
			return ClusterChange{}, fmt.Errorf("%s: with %s: %w", member.Place, g.BOM.Source, err)
		}
		current, err := next.Cluster(ctx, in, mode)
		if err != nil {
			return ClusterChange{}, fmt.Errorf("%s: with %s: %w", member.Place, next.BOM.Source, err)
		}
		change := ClusterChange{Name: current.Name, Namespace: current.Namespace, Objects: g.DiffObjects(old.Objects, current.Objects)}
		if len(change.Objects) > 0 {
			request := next.checkRequest(ctx, current, validate.On)
			request.Old, request.Rotates = old.Objects, true
			var result validate.Result
			result, err = next.validator.Manifest(ctx, request)
			change.Machines = result.Replacements
		}
		return change, err
	})
	return changes, errors.Join(errs...)
}

// DiffObjects returns what turns one manifest into another, without the values of secrets.
func (g *Generator) DiffObjects(old, current []*manifest.Object) (changes []ObjectChange) {
	before := map[manifest.Key]*manifest.Object{}
	for _, object := range old {
		before[object.Key()] = object
	}
	for _, object := range current {
		change := ObjectChange{Action: plan.Create, Key: object.Key()}
		if earlier := before[object.Key()]; earlier != nil {
			change.Action = plan.Update
			diffFields(nil, earlier.Object, object.Object, func(path manifest.Path, from, to any) {
				change.Fields = append(change.Fields, apply.NewField(object, path.String(), from, to, g.Notify))
			})
		}
		delete(before, object.Key())
		if change.Action == plan.Create || len(change.Fields) > 0 {
			changes = append(changes, change)
		}
	}
	for _, object := range old {
		if before[object.Key()] != nil {
			changes = append(changes, ObjectChange{Action: plan.Delete, Key: object.Key()})
		}
	}
	return changes
}

// diffFields visits the smallest parts in which two contents differ.
func diffFields(path manifest.Path, from, to any, visit func(path manifest.Path, from, to any)) {
	fromMap, wasMap := from.(map[string]any)
	toMap, isMap := to.(map[string]any)
	fromList, _ := from.([]any)
	toList, _ := to.([]any)
	switch {
	case reflect.DeepEqual(from, to):
	case wasMap && isMap:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(fromMap)), maps.Keys(toMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			diffFields(path.With(key), fromMap[key], toMap[key], visit)
		}
	case len(fromList) > 0 && len(fromList) == len(toList):
		for i := range toList {
			diffFields(path.With(strconv.Itoa(i)), fromList[i], toList[i], visit)
		}
	default:
		visit(path, from, to)
	}
}
