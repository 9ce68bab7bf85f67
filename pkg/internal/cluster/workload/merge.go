package workload

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// mergeObject returns the fields of live with the changes that lead from each outdated form to after.
func mergeObject(live *manifest.Object, outdated []*manifest.Object, after *manifest.Object) map[string]any {
	fields := live.Object
	for _, before := range outdated {
		fields = mergeFields(fields, before.Object, after.Object)
	}
	return fields
}

// threeWayMerge returns live with the changes that lead from before to after. What they agree on stays as it
// is in live, so edits made on the cluster survive. Lists of named items are matched by name.
func threeWayMerge(live, before, after any) any {
	if reflect.DeepEqual(before, after) {
		return live
	}
	liveMap, isMap := live.(map[string]any)
	if afterMap, ok := after.(map[string]any); ok && isMap {
		beforeMap, _ := before.(map[string]any)
		return mergeFields(liveMap, beforeMap, afterMap)
	}
	liveOrder, liveItems := byName(live)
	afterOrder, afterItems := byName(after)
	if liveItems == nil || afterItems == nil {
		return after
	}
	_, beforeItems := byName(before)
	items, list := mergeFields(liveItems, beforeItems, afterItems), []any{}
	for _, name := range slices.Concat(liveOrder, afterOrder) {
		if items[name] != nil {
			list, items[name] = append(list, items[name]), nil
		}
	}
	return list
}

func mergeFields(live, before, after map[string]any) map[string]any {
	result := maps.Clone(live)
	for key := range sets.KeySet(before).Union(sets.KeySet(after)) {
		if result[key] = threeWayMerge(live[key], before[key], after[key]); result[key] == nil {
			delete(result, key)
		}
	}
	return result
}

// byName returns the items of a list in which each has a name of its own, or nil.
func byName(value any) (order []string, items map[string]any) {
	list, _ := value.([]any)
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || items[name] != nil {
			return nil, nil
		}
		if items == nil {
			items = map[string]any{}
		}
		order, items[name] = append(order, name), item
	}
	return order, items
}
