package validate

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// The levels of a finding.
const (
	Error   = "error"
	Warning = "warning"
	// Note says what was not checked, and fails nothing.
	Note = "note"
)

// The rules. Their names are part of the output format.
const (
	RuleUnknownField = "unknown-field"
	RuleSchema       = "schema"
	RuleMetadata     = "metadata"
	RuleVersion      = "api-version"
	RuleWebhook      = "webhook"
	RuleUnknownKind  = "unknown-kind"
	RuleReference    = "reference"
	RuleDuplicate    = "duplicate"
	RulePayload      = "payload"
	RuleOverlay      = "overlay"
	RuleUnchecked    = "unchecked"
	RuleBoot         = "boot"
	RuleWiring       = "wiring"
	RuleNetwork      = "network"
	RuleTopology     = "topology"
	RulePolicy       = "policy"
	RuleUpdate       = "update"
	RuleFeature      = "feature"
	RuleSecret       = "secret"
)

// Rules lists all rules.
var Rules = []string{
	RuleUnknownField, RuleSchema, RuleMetadata, RuleVersion, RuleWebhook, RuleUnknownKind, RuleReference, RuleDuplicate, RulePayload,
	RuleOverlay, RuleUnchecked, RuleBoot, RuleWiring, RuleNetwork, RuleTopology, RulePolicy, RuleUpdate, RuleFeature,
	RuleSecret,
}

// A Finding is one thing that is wrong.
type Finding struct {
	Level, Rule string
	// Object is KIND/NAME or a provider's name, and Place is FILE or FILE:LINE.
	Object, Place  string
	Field, Message string
	// Nearest is the valid name that was probably meant.
	Nearest string
	// Cause names the variable or overlay that set the field.
	Cause string
	Fix   string
}

// variableCause starts the Cause of a field that variables filled.
const variableCause = "variable "

// FromVariable reports whether variables, and not an overlay, set the field.
func (f Finding) FromVariable() bool { return strings.HasPrefix(f.Cause, variableCause) }

// report adds a finding on the field at a path as the API server writes it, and returns it.
func (c *check) report(level, rule, fieldPath, message string) *Finding {
	c.findings = append(c.findings, c.finding(level, rule, fieldPath, message))
	return &c.findings[len(c.findings)-1]
}

func (c *check) finding(level, rule, fieldPath, message string) Finding {
	finding := Finding{Level: level, Rule: rule, Object: c.object.String(), Field: fieldPath, Message: message}
	path, _ := resolve(c.object.Object, fieldPath)
	if c.origin != nil {
		finding.Place, finding.Cause = c.origin.trace(c.object, path)
	} else {
		finding.Place, finding.Cause = c.locate(path)
	}
	return finding
}

// reportAll adds the errors of the API server's code.
func (c *check) reportAll(rule string, errs field.ErrorList) {
	sortByField(errs)
	for _, err := range errs {
		fieldPath := strings.TrimPrefix(err.Field, "<nil>")
		detail := strings.TrimPrefix(err.Detail, fieldPath+" in body ")
		subject := strings.ToLower(err.Type.String())
		given, isText := err.BadValue.(string)
		switch kind := reflect.ValueOf(err.BadValue).Kind(); {
		case c.isSecret(fieldPath):
			if isText && given != "" {
				detail = strings.ReplaceAll(detail, strconv.Quote(given), "(hidden)")
			}
		case err.Type == field.ErrorTypeRequired, err.Type == field.ErrorTypeForbidden, err.Type == field.ErrorTypeTypeInvalid:
		case isText && len(given) <= 80 && !strings.ContainsAny(given, "\n{"):
			subject += " " + strconv.Quote(given)
		case kind == reflect.Int64 || kind == reflect.Int32 || kind == reflect.Float64 ||
			err.Type == field.ErrorTypeDuplicate && kind == reflect.Map:
			subject += fmt.Sprintf(" %v", err.BadValue)
		}
		finding := c.report(Error, rule, fieldPath, strings.TrimSuffix(subject+": "+detail, ": "))
		if _, supported, ok := strings.Cut(detail, "supported values: "); ok && isText && !c.isSecret(fieldPath) {
			finding.Nearest = message.Nearest(given, strings.Split(strings.ReplaceAll(supported, `"`, ""), ", "))
		}
	}
}

// sortByField makes the same input give the same report, although the server's code walks maps.
func sortByField(errs field.ErrorList) {
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
}

// isSecret reports whether a field's value must stay out of messages.
func (c *check) isSecret(fieldPath string) bool {
	if c.object.GroupKind() == kinds.Secret {
		return !strings.HasPrefix(fieldPath, "metadata")
	}
	path, _ := resolve(c.object.Object, fieldPath)
	if len(path) == 0 {
		return false
	}
	last := path[len(path)-1]
	// In a list of names and values, the name says what the value is.
	return values.IsSecret(last) && !strings.HasSuffix(last, "Name") ||
		last == "value" && values.IsSecret(c.object.Text(path[:len(path)-1].With("name")...))
}

// String returns the finding, without its level, on one line.
func (f Finding) String() string {
	line := strings.Join(slices.DeleteFunc([]string{f.Object, f.Field, f.Message}, isEmpty), ": ")
	if f.Nearest != "" {
		line += fmt.Sprintf("; did you mean %q?", f.Nearest)
	}
	if f.Cause != "" {
		f.Cause = "from " + f.Cause
	}
	if origin := slices.DeleteFunc([]string{f.Place, f.Cause}, isEmpty); len(origin) > 0 {
		line += " (" + strings.Join(origin, ", ") + ")"
	}
	return line
}

// inText returns the finding with its rule, and its fix on a further line.
func (f Finding) inText() string {
	text := f.String()
	if f.Rule != "" {
		text += " [" + f.Rule + "]"
	}
	if f.Fix != "" {
		text += "\n    -> " + f.Fix
	}
	return text
}

func isEmpty(text string) bool { return text == "" }

func (c *check) hasError() bool {
	return slices.ContainsFunc(c.findings, func(finding Finding) bool { return finding.Level == Error })
}

func (c *check) hasFinding(fieldPath string) bool {
	return slices.ContainsFunc(c.findings, func(finding Finding) bool { return finding.Field == fieldPath })
}
