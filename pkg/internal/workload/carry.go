package workload

import (
	"maps"
	"reflect"
	"slices"
)

// carry returns live with the changes that lead from before to after. What they agree on stays as it
// is in live, so edits made on the cluster survive. Lists of named items are matched by name.
func carry(live, before, after any) any {
	if reflect.DeepEqual(before, after) {
		return live
	}
	liveMap, isMap := live.(map[string]any)
	if afterMap, ok := after.(map[string]any); ok && isMap {
		beforeMap, _ := before.(map[string]any)
		return carryFields(liveMap, beforeMap, afterMap)
	}
	liveOrder, liveItems := byName(live)
	afterOrder, afterItems := byName(after)
	if liveItems == nil || afterItems == nil {
		return after
	}
	_, beforeItems := byName(before)
	items, list := carryFields(liveItems, beforeItems, afterItems), []any{}
	for _, name := range slices.Concat(liveOrder, afterOrder) {
		if items[name] != nil {
			list, items[name] = append(list, items[name]), nil
		}
	}
	return list
}

func carryFields(live, before, after map[string]any) map[string]any {
	result := maps.Clone(live)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if result[key] = carry(live[key], before[key], after[key]); result[key] == nil {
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
