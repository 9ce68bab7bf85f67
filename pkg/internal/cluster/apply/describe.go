package apply

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A Field is a change as it may be shown: in JSON, and without secrets. An absent value is nil.
type Field struct {
	Path     string
	From, To json.RawMessage
}

// Fields returns the changes of a step. Those of a new object are all its content.
func (c *Change) Fields(step plan.Step) []Field {
	changes := step.Changes
	if step.Action == plan.Create {
		paths := []fieldpath.Path{fieldpath.MakePathOrDie("metadata", "labels"), fieldpath.MakePathOrDie("metadata", "annotations")}
		for _, name := range slices.Sorted(maps.Keys(step.Object.Object)) {
			if !slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) {
				paths = append(paths, fieldpath.MakePathOrDie(name))
			}
		}
		for _, path := range paths {
			if content := plan.At(step.Object, path); content != nil {
				changes = append(changes, plan.Change{Path: path, To: content})
			}
		}
	}
	fields := make([]Field, len(changes))
	for i, change := range changes {
		fields[i] = c.Field(step.Object, change)
	}
	return fields
}

// Field returns one change of an object.
func (c *Change) Field(object *manifest.Object, change plan.Change) Field {
	return NewField(object, plan.PathText(change.Path), change.From, change.To, c.client.Notify)
}

// NewField returns the change of an object's field from one content to another.
func NewField(object *manifest.Object, path string, from, to any, notify *message.Notifier) Field {
	inData := strings.HasPrefix(path, "data") || strings.HasPrefix(path, "stringData")
	secret := object.GroupKind() == kinds.Secret && inData || values.IsSecretField(path)
	show := func(content any) json.RawMessage {
		if content == nil {
			return nil
		}
		data, _ := json.Marshal(mask(content, secret, notify)) // it came from JSON
		return data
	}
	return Field{Path: notify.Redact(path), From: show(from), To: show(to)}
}

// mask returns a copy of content without secrets. If secret is set, each text in it is one.
func mask(content any, secret bool, notify *message.Notifier) any {
	switch content := content.(type) {
	case string:
		if secret {
			return message.Hidden
		}
		return notify.Redact(content)
	case []any:
		items := make([]any, len(content))
		for i, item := range content {
			items[i] = mask(item, secret, notify)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(content))
		for name, item := range content {
			_, isText := item.(string)
			fields[name] = mask(item, secret || isText && values.IsSecretField(name), notify)
		}
		return fields
	}
	return content
}

// A BundleChange is a bundle that differs from the stored one. From or To is empty for one that comes or goes.
type BundleChange struct {
	Name     string
	From, To state.Bundle
}

// Bundles returns the bundles that have changed since the cluster's manifest was applied.
func (c *Change) Bundles() (changes []BundleChange) {
	if c.Record == nil || c.Record.Applied == nil || c.Record.Applied.Bundles == nil || c.Next == nil {
		return nil
	}
	byName := map[string]BundleChange{}
	for _, bundle := range c.Record.Applied.Bundles {
		byName[bundle.Name] = BundleChange{Name: bundle.Name, From: bundle}
	}
	for _, bundle := range c.Next.Bundles {
		byName[bundle.Name] = BundleChange{Name: bundle.Name, From: byName[bundle.Name].From, To: bundle}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if change := byName[name]; change.From != change.To {
			changes = append(changes, change)
		}
	}
	return changes
}
