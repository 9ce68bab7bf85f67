package values

import (
	"cmp"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// AsJSON returns a value of a variable's type, from the form in which a listing shows it.
func AsJSON(kind, text string) string {
	if kind != "string" && json.Valid([]byte(text)) {
		return text
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // text always has a form
	return strings.TrimSuffix(out.String(), "\n")
}

// Literal returns a default as JSON, if giving that as a value would change nothing. A template's default is
// template text, which may have quotes or name other variables.
func Literal(kind, shown string) (literal string, ok bool) {
	if strings.Contains(shown, "${") || shown == message.Hidden || shown == "null" || kind != "string" && shown == "" {
		return "", false
	}
	if node := AsYAML(shown); node != nil && node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		shown = node.Value
	}
	return AsJSON(kind, shown), true
}

// ListAllowed joins a variable's allowed values, of which one may be empty.
func ListAllowed(allowed []string) string {
	shown := make([]string, len(allowed))
	for i, value := range allowed {
		shown[i] = cmp.Or(value, `""`)
	}
	return strings.Join(shown, ", ")
}
