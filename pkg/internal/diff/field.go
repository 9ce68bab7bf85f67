// Package diff shows what differs between objects, without the values of secrets.
package diff

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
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
	isSecret := object.GroupKind() == kinds.Secret && secretData.MatchString(path) || secret.IsField(path)
	path = itemKey.ReplaceAllStringFunc(path, func(key string) string {
		parts := itemKey.FindStringSubmatch(key)
		value, _ := strconv.Unquote(strings.TrimPrefix(parts[2], ",value=")) // a key without one has ""
		if !secret.IsField(parts[1]) && maskText(value, notify) != message.Hidden {
			return key
		}
		isSecret = isSecret || strings.HasSuffix(path, key+".value")
		if parts[2] == "" {
			return key
		}
		return fmt.Sprintf("[name=%q,value=%q]", parts[1], message.Hidden)
	})
	show := func(content any) json.RawMessage {
		if content == nil {
			return nil
		}
		data, _ := json.Marshal(mask(content, isSecret, notify)) // it came from JSON
		return data
	}
	return Field{Path: notify.Redact(path), From: show(from), To: show(to)}
}

// maskText returns a field's text as it may be shown. The inputs tell only today's secrets, and not an earlier one or a template's
// own, so a text that looks as if it held one is hidden whole. An address loses only its password.
func maskText(text string, notify *message.Notifier) string {
	shown, decoded := notify.Redact(text), secret.Decode(text)
	isLeft := func(password string) bool { return strings.Contains(shown, password+"@") }
	if len(secret.InContent(text)) > 0 || slices.ContainsFunc(secret.InAddresses(text), isLeft) || notify.Redact(decoded) != decoded {
		return message.Hidden
	}
	return shown
}

// mask returns a copy of content without secrets. With isSecret, each text and number in it is one.
func mask(content any, isSecret bool, notify *message.Notifier) any {
	switch content := content.(type) {
	case string:
		if isSecret {
			return message.Hidden
		}
		return maskText(content, notify)
	case int64, float64:
		if isSecret {
			return message.Hidden
		}
	case []any:
		items := make([]any, len(content))
		for i, item := range content {
			items[i] = mask(item, isSecret, notify)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(content))
		for name, item := range content {
			// A map or a list under a name such as secret only refers to one.
			_, isMap := item.(map[string]any)
			_, isList := item.([]any)
			isNamed := secret.IsField(name) || name == lastApplied || name == "value" && isSecretPair(content)
			fields[name] = mask(item, isSecret || isNamed && !isMap && !isList, notify)
		}
		return fields
	}
	return content
}

// isSecretPair reports whether a map is a flag or a variable with a secret's name, as in {name: client-secret, value: x}.
func isSecretPair(fields map[string]any) bool {
	name, _ := fields["name"].(string)
	return fields["value"] != nil && secret.IsField(name)
}
