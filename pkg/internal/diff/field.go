// Package diff shows what differs between objects, without the values of secrets.
package diff

import (
	"encoding/json"
	"fmt"
	"regexp"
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

var (
	// secretData matches the paths at which a Secret has its content, of which kubectl keeps a copy in an annotation.
	secretData = regexp.MustCompile(`^data|^stringData|` + regexp.QuoteMeta(lastApplied) + `$`)
	// itemKey matches the step to an item of a keyed list. The value of a flag is part of its key.
	itemKey = regexp.MustCompile(`\[name="([^"]*)"(,value="(?:\\.|[^"\\])*")?\]`)
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// NewField returns the change of an object's field from one content to another.
func NewField(object *manifest.Object, path string, from, to any, notify *message.Notifier) Field {
	secret := object.GroupKind() == kinds.Secret && secretData.MatchString(path) || values.IsSecretField(path)
	path = itemKey.ReplaceAllStringFunc(path, func(key string) string {
		parts := itemKey.FindStringSubmatch(key)
		if !values.IsSecretField(parts[1]) {
			return key
		}
		secret = secret || strings.HasSuffix(path, key+".value")
		if parts[2] == "" {
			return key
		}
		return fmt.Sprintf("[name=%q,value=%q]", parts[1], message.Hidden)
	})
	show := func(content any) json.RawMessage {
		if content == nil {
			return nil
		}
		data, _ := json.Marshal(mask(content, secret, notify)) // it came from JSON
		return data
	}
	return Field{Path: notify.Redact(path), From: show(from), To: show(to)}
}

// mask returns a copy of content without secrets. If secret is set, each text and number in it is one.
func mask(content any, secret bool, notify *message.Notifier) any {
	switch content := content.(type) {
	case string:
		if secret {
			return message.Hidden
		}
		return notify.Redact(content)
	case int64, float64:
		if secret {
			return message.Hidden
		}
	case []any:
		items := make([]any, len(content))
		for i, item := range content {
			items[i] = mask(item, secret, notify)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(content))
		for name, item := range content {
			// A map or a list under a name such as secret only refers to one.
			_, isMap := item.(map[string]any)
			_, isList := item.([]any)
			isNamed := values.IsSecretField(name) || name == lastApplied || name == "value" && isSecretPair(content)
			fields[name] = mask(item, secret || isNamed && !isMap && !isList, notify)
		}
		return fields
	}
	return content
}

// isSecretPair reports whether a map is a flag or a variable with a secret's name, as in {name: client-secret, value: x}.
func isSecretPair(fields map[string]any) bool {
	name, _ := fields["name"].(string)
	return fields["value"] != nil && values.IsSecretField(name)
}
