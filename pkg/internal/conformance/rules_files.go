package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// fileRules find files that lcm cannot read, passes over, or takes for mere text. `bom check` applies them too.
var fileRules = []Rule{
	{ID: "var-syntax", Fix: "correct the file", check: func(s *subject, r reporter) {
		for _, fault := range s.Faults {
			r.add(true, s.Bundle.Name, fault.File, "%s", strings.TrimPrefix(message.ForCommandLine(fault.Err), s.Bundle.Name+": "))
		}
	}},
	{ID: "bundle-layout", Fix: "give the file or folder the name that lcm reads", check: func(s *subject, r reporter) {
		told := map[string]bool{}
		for _, name := range s.Bundle.Own.Names() {
			if typed, meant := misplaced(name); meant != "" && !told[typed] && !s.Bundle.Own.Has(meant) {
				told[typed] = true
				r.add(true, s.Bundle.Name, typed, "lcm does not read this; did you mean %s?", meant)
			}
		}
	}},
	{ID: "plan-described", Fix: "correct the name under plans", check: func(s *subject, r reporter) {
		names := layout.PlanNames(s.Plans)
		for _, name := range slices.Sorted(maps.Keys(s.Bundle.Spec.Plans)) {
			if !slices.Contains(names, name) {
				r.add(false, s.Bundle.Name, bundle.ProviderFile, "there is no plan %s%s", name, message.DidYouMean(name, names))
			}
		}
	}},
	{ID: "var-unread", Fix: "correct or remove the key", check: func(s *subject, r reporter) {
		var read []string
		for _, variable := range s.Variables() {
			read = append(read, variable.Name)
		}
		schema, _ := s.Bundle.Own.Text(layout.SchemaFile) // a bundle need not have one
		for _, key := range layout.SchemaKeys(schema) {
			if len(read) > 0 && !slices.Contains(read, key) {
				r.add(false, s.Bundle.Name, layout.SchemaFile, "no template reads %s%s", key, message.DidYouMean(key, read))
			}
		}
	}},
	{ID: "ytt-slot", Fix: "write #@ data.values.NAME, since nothing fills ${NAME} in ytt", check: func(s *subject, r reporter) {
		declared := map[string]bool{values.ClusterName: true, values.Namespace: true, values.KubernetesVersion: true}
		for _, variable := range s.Variables() {
			declared[variable.Name] = true
		}
		for _, name := range s.Bundle.Own.Names() {
			if !layout.IsYtt(name) || !slices.Contains([]string{".yaml", ".yml", ".ytt"}, path.Ext(name)) {
				continue
			}
			data, _ := s.Bundle.Own.Read(name) // var-syntax reports a file that cannot be read
			for _, slot := range leftSlots(data, declared) {
				r.add(slot.isCertain, s.Bundle.Name, fmt.Sprintf("%s:%d", name, slot.line), "${%s} stays in the output as it is", slot.name)
			}
		}
	}},
}

// misplaced returns the start of a path that is nearly one of a bundle's, and the one that was meant. Both are "" for any other.
func misplaced(name string) (typed, meant string) {
	first, rest, inFolder := strings.Cut(name, "/")
	second, _, inSubfolder := strings.Cut(rest, "/")
	isYAML := slices.Contains([]string{".yaml", ".yml"}, path.Ext(name))
	switch {
	case !inFolder:
		if layout.IsRead(name) || !isYAML {
			return "", ""
		}
		stem := strings.TrimSuffix(name, path.Ext(name))
		if near := nearFolder(stem, "provider", "schema", "metadata"); near != "" {
			return name, near + ".yaml"
		}
	case first+"/" == layout.PlansDir && !inSubfolder && isYAML:
		return name, layout.PlansDir + strings.TrimSuffix(second, path.Ext(second)) + "/" + second
	case layout.IsRead(name) || !isYAML && path.Ext(name) != ".star":
	case first == "overlays" && inSubfolder:
		return "overlays/" + second + "/", "overlays/" + cmp.Or(nearFolder(second, "components"), "cluster") + "/"
	case first == "overlays":
		return name, layout.ClusterOverlays + second
	case first != "tests" && nearFolder(first, "tests") != "" && path.Base(name) == layout.TestValues:
		return first + "/", layout.TestsDir
	default:
		folder := strings.Replace(first, "policy", "policies", 1)
		if near := nearFolder(folder, "plans", "overlays", "policies", "lib", "adapters", "resources"); near != "" {
			return first + "/", near + "/"
		}
	}
	return "", ""
}

// nearFolder returns the name from which another differs by letter case and at most one typo. A repository has other
// folders beside a bundle's, so this is stricter than a hint may be.
func nearFolder(typed string, names ...string) string {
	near := message.Nearest(typed, names)
	if near == "" || !strings.EqualFold(typed[:1], near[:1]) || max(len(typed)-len(near), len(near)-len(typed)) > 1 {
		return ""
	}
	return near
}

// A leftSlot is a ${NAME} in a ytt template. It is certain unless a shell on the node may be its reader.
type leftSlot struct {
	name      string
	line      int
	isCertain bool
}

var slotText = regexp.MustCompile(`\$\{([A-Z][A-Z0-9_]*)(?:[:=#%/][^}]*)?\}`)

func leftSlots(source []byte, declared map[string]bool) (slots []leftSlot) {
	roots, _ := yamldoc.Read("", source) // var-syntax reports what does not parse
	for _, root := range roots {
		yamldoc.Walk(root, func(node *yaml.Node) {
			mayBeScript := strings.ContainsAny(slotText.ReplaceAllString(node.Value, ""), " \n")
			for _, match := range slotText.FindAllStringSubmatch(node.Value, -1) {
				if declared[match[1]] || !mayBeScript {
					slots = append(slots, leftSlot{name: match[1], line: node.Line, isCertain: !mayBeScript})
				}
			}
		})
	}
	return slots
}
