// Package diff shows what differs between objects, without the values of secrets.
package diff

import (
	"encoding/json"
	"strings"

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
