package nodes

import (
	"encoding/json"
	"slices"
)

// ExamplePassword is the secret in the examples.
const ExamplePassword = "made-up-password"

// An Example is one setting with a made-up value, with which to try an adapter.
type Example struct {
	Setting string
	// Settings holds that one alone.
	Settings json.RawMessage
}

// Examples returns those that a group may be offered.
func Examples(group Group) (examples []Example) {
	var all []map[string]json.RawMessage
	data, _ := embedded.ReadFile("examples.json")
	_ = json.Unmarshal(data, &all) // tests run every example
	notOffered := []string{"labels", "taints", "zones", "size"}
	switch {
	case group.Pool != nil:
		notOffered = []string{"audit", "api_server_flags", "health_check"}
	case group.Bootstrap != nil:
		notOffered = []string{"audit", "api_server_flags", "health_check", "zones", "size"}
	}
	for _, settings := range all {
		for name := range settings {
			if data, _ := json.Marshal(settings); !slices.Contains(notOffered, name) {
				examples = append(examples, Example{Setting: name, Settings: data})
			}
		}
	}
	return examples
}

// MayChangeNothing reports whether an adapter can rightly take a setting and write nothing for it.
func (e Example) MayChangeNothing() bool {
	return slices.Contains([]string{"registries", "health_check", "zones", "size"}, e.Setting)
}
