package validate

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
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
)

// Rules lists all rules.
var Rules = []string{
	RuleUnknownField, RuleSchema, RuleMetadata, RuleVersion, RuleWebhook, RuleUnknownKind, RuleReference, RuleDuplicate, RulePayload,
	RuleOverlay, RuleUnchecked, RuleBoot, RuleWiring, RuleNetwork, RuleTopology, RulePolicy, RuleUpdate,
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
		finding.Place, finding.Cause = c.keys.place(c.object, path), cause(c.object, path)
	}
	return finding
}

// reportAll adds the errors of the API server's code.
func (c *check) reportAll(rule string, errs field.ErrorList) {
	// The server's code walks maps, and the same input must give the same report.
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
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

// resolve reads a path as the API server writes it. A key may hold dots, and a list's item may go
// by its name, so only the object can tell where a step ends. Past what the object has, resolve
// adds one more step and reports false.
func resolve(value any, fieldPath string) (manifest.Path, bool) {
	var path manifest.Path
	for rest := fieldPath; rest != ""; {
		rest = strings.TrimPrefix(rest, ".")
		step, length := "", 0
		try := func(name, written string) {
			for _, form := range []string{written, "[" + written + "]"} {
				after, ok := strings.CutPrefix(rest, form)
				if ok && len(form) > length && (after == "" || after[0] == '.' || after[0] == '[') {
					step, length = name, len(form)
				}
			}
		}
		switch parent := value.(type) {
		case map[string]any:
			inside := strings.TrimPrefix(rest, "[")
			for end := range len(inside) + 1 {
				if end < len(inside) && !strings.ContainsRune(".[]", rune(inside[end])) {
					continue
				}
				if _, has := parent[inside[:end]]; has {
					try(inside[:end], inside[:end])
				}
			}
		case []any:
			written, _, _ := strings.Cut(strings.TrimPrefix(rest, "["), "]")
			hasName := func(item any) bool { return manifest.Path{"name"}.In(item) == written }
			if index, err := strconv.Atoi(written); err == nil && index >= 0 && index < len(parent) {
				try(written, written)
			} else if index := slices.IndexFunc(parent, hasName); index >= 0 {
				try(strconv.Itoa(index), written)
			}
		}
		if length == 0 {
			missing, _, _ := strings.Cut(rest, ".")
			return append(path, missing), false
		}
		path, value, rest = append(path, step), manifest.Path{step}.In(value), rest[length:]
	}
	return path, true
}

// Place returns the file and line nearest to a field.
func Place(object *manifest.Object, path manifest.Path) string {
	return new(keyIndex).place(object, path)
}

// A keyIndex has the position of each key in the maps that were asked about.
type keyIndex struct {
	positions map[*yaml.Node]map[string]int
}

func (x *keyIndex) find(mapping *yaml.Node, key string) (int, bool) {
	if x.positions == nil {
		x.positions = map[*yaml.Node]map[string]int{}
	}
	if x.positions[mapping] == nil {
		x.positions[mapping] = map[string]int{}
		for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
			x.positions[mapping][mapping.Content[i].Value] = i
		}
	}
	index, found := x.positions[mapping][key]
	return index, found
}

func (x *keyIndex) place(object *manifest.Object, path manifest.Path) string {
	for object.Before != nil && !changed(object, path) {
		object = object.Before
	}
	for _, part := range slices.Backward(object.Parts) {
		if path.Within(part.Path) {
			return part.Place
		}
	}
	node := object.Node
	if node == nil {
		return object.File
	}
	line := node.Line
	for _, step := range path {
		index, err := strconv.Atoi(step)
		if node.Kind == yaml.SequenceNode && err == nil && index < len(node.Content) {
			node = node.Content[index]
			line = node.Line
			continue
		}
		index, found := x.find(node, step)
		if !found {
			break
		}
		line, node = node.Content[index].Line, node.Content[index+1]
	}
	return fmt.Sprintf("%s:%d", object.File, line)
}

func changed(object *manifest.Object, path manifest.Path) bool {
	return object.Before == nil || !reflect.DeepEqual(path.In(object.Object), path.In(object.Before.Object))
}

// cause returns the last overlay that changed a field, else the variables that filled it.
func cause(object *manifest.Object, path manifest.Path) string {
	for ; object.Overlay != ""; object = object.Before {
		if changed(object, path) {
			return object.Overlay
		}
	}
	var at, below []string
	for _, slot := range object.Slots {
		if path.Within(slot.Path) {
			at = append(at, slot.Variables...)
		} else if slot.Path.Within(path) {
			below = append(below, slot.Variables...)
		}
	}
	// Of many variables below a field, none can be blamed.
	if len(at) == 0 && len(below) == 1 {
		at = below
	}
	if len(at) == 0 {
		return ""
	}
	return variableCause + strings.Join(at, " or ")
}
