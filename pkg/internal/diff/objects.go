package diff

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// An Action is what happens to an object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	// Rotate puts a successor in the place of a template or a class.
	Rotate Action = "rotate"
	// Adopt only makes lcm an owner of the fields.
	Adopt  Action = "adopt"
	Delete Action = "delete"
)

// An Object is what a change does to one object.
type Object struct {
	Action Action
	Key    manifest.Key
	Fields []Field
	// Addon, if not "", names the add-on that puts the object into the workload cluster.
	Addon string
}

// Objects returns what turns one manifest into another, without the values of secrets. Of two objects with one key,
// the later counts.
func Objects(old, current []*manifest.Object, notify *message.Notifier) (changes []Object) {
	before, after := manifest.NewIndex(old), manifest.NewIndex(current)
	for _, object := range current {
		if after[object.Key()] != object {
			continue
		}
		change := Object{Action: Create, Key: object.Key()}
		if earlier := before[object.Key()]; earlier != nil {
			change.Action = Update
			diffFields(nil, earlier.Object, object.Object, func(path manifest.Path, from, to any) {
				change.Fields = append(change.Fields, NewField(object, path.String(), from, to, notify))
			})
		}
		if change.Action == Create || len(change.Fields) > 0 {
			changes = append(changes, change)
		}
	}
	for _, object := range old {
		if before[object.Key()] == object && after[object.Key()] == nil {
			changes = append(changes, Object{Action: Delete, Key: object.Key()})
		}
	}
	return changes
}

// Addons is Objects for what the bundles' add-ons in two manifests put into the workload cluster.
func Addons(old, current []*manifest.Object, notify *message.Notifier) []Object {
	owners := map[manifest.Key]string{}
	differing := func(sets, others []addon.Packed) (objects []*manifest.Object) {
		for _, set := range sets {
			isSame := func(other addon.Packed) bool { return other.Name == set.Name && other.Equal(set) }
			if set.Name == "" || slices.ContainsFunc(others, isSame) {
				continue
			}
			for _, object := range set.Objects() {
				manifest.Path{"metadata", "annotations", addon.NameKey}.Delete(object.Object)
				objects, owners[object.Key()] = append(objects, object), set.Name
			}
		}
		return objects
	}
	before, after := addon.In(old), addon.In(current)
	changes := Objects(differing(before, after), differing(after, before), notify)
	for i := range changes {
		changes[i].Addon = owners[changes[i].Key]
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
	case isSecretPair(fromMap), isSecretPair(toMap):
		// Only its name tells that the value is a secret, so the pair stays whole.
		visit(path, from, to)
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
