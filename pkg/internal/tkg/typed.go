package tkg

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

var encoded = regexp.MustCompile(`^<encoded:(.*)>$`)

// Decode returns a value without its <encoded:BASE64>, and keeps the result out of messages.
func Decode(value values.Value, notifier *message.Notifier) (values.Value, error) {
	match := encoded.FindStringSubmatch(value.Text)
	if match == nil {
		return value, nil
	}
	decoded, err := base64.StdEncoding.DecodeString(match[1])
	if err != nil || !utf8.Valid(decoded) {
		return value, values.Bad(value.Key, value.Source, fmt.Errorf("%s: <encoded:…> does not hold text in base64", value.Key))
	}
	value.Text, value.Verbatim = string(decoded), true
	notifier.Hide(value.Text)
	return value, nil
}

// typed returns a value as YAML. The Tanzu CLI read each value as YAML a second time, so "false" is
// a boolean and "2" a number. lcm does so only where nothing of the text gets lost.
func typed(key string, value values.Value, fallback *yaml.Node) (string, error) {
	given := value.Text
	isSwitch := fallback.Tag == "!!bool" || yamldoc.IsNull(fallback) && strings.Contains(key, "ENABLE")
	switch {
	case value.Structured, given == "" && isSwitch:
		return given, nil
	case given == "" && fallback.Tag == "!!int":
		return fallback.Value, nil
	case isSwitch:
		if meant, ok := yamldoc.Plain(strings.ToLower(strings.TrimSpace(given))).(bool); ok {
			return strconv.FormatBool(meant), nil
		}
		if given != "0" && given != "1" {
			return "", values.Bad(key, value.Source, fmt.Errorf("%s must be true or false", key))
		}
		return given, nil
	case value.Verbatim, values.IsSecret(key), rules().Text.MatchString(key) && fallback.Tag != "!!int":
		// These stay text, whatever they look like.
	case strings.EqualFold(given, "true"), strings.EqualFold(given, "false"):
		return strings.ToLower(given), nil
	case isNumber(given):
		return given, nil
	case slices.Contains(rules().Structured, key), fallback.Kind != yaml.ScalarNode, values.Untyped(given) != nil:
		if node := values.AsYAML(given); node != nil && node.Kind != yaml.ScalarNode {
			if err := value.CheckYAML(); err != nil {
				return "", values.Bad(key, value.Source, err)
			}
			return values.Flow(node), nil
		}
	}
	return yamldoc.Quote(given), nil
}

func isNumber(text string) bool {
	number, isFloat := yamldoc.Plain(text).(float64)
	return values.IsInteger(text) || isFloat && strconv.FormatFloat(number, 'f', -1, 64) == text
}
