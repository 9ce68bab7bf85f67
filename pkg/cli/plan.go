package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

// showDiff prints a cluster's plan. Without newContent, a new object is only named.
func showDiff(cmd *cobra.Command, format string, plan *lcm.ClusterDiff, newContent bool) error {
	if format != "table" {
		return show(cmd, format, plan, nil)
	}
	if plan.Empty() {
		if newContent {
			cmd.PrintErrf("Cluster %s has no differences.\n", plan.Name)
		}
		return nil
	}
	printer := planPrinter{colored: takesColor(os.Stdout), newContent: newContent}
	printer.plan(plan)
	return write(cmd, printer.Bytes(), nil)
}

type planPrinter struct {
	bytes.Buffer
	colored, newContent bool
}

// markColors holds the ANSI code of each mark that has a colour.
var markColors = map[string]string{"+": "32", "-": "31", "~": "33", "!": "35"}

// line writes a line, in the colour of its mark.
func (p *planPrinter) line(indent int, mark, format string, args ...any) {
	text := message.Printable(fmt.Sprintf(format, args...))
	if mark != "" {
		text = mark + " " + text
	}
	text = strings.TrimRight(text, " ")
	if color := markColors[mark]; p.colored && color != "" {
		text = colorize(text, color)
	}
	p.WriteString(strings.Repeat("  ", indent) + text + "\n")
}

func (p *planPrinter) plan(plan *lcm.ClusterDiff) {
	p.line(0, "", "Cluster %s in namespace %s", plan.Name, plan.Namespace)
	if plan.Server != "" {
		p.line(1, "", "Management cluster: %s", strings.TrimPrefix(plan.Context+" at "+plan.Server, " at "))
	}
	for _, b := range plan.Bundles {
		if b.From == b.To {
			b.From, b.To = short(b.FromDigest), short(b.ToDigest)
		}
		p.line(1, "", "Bundle %s: %s -> %s", b.Name, cmp.Or(b.From, "none"), cmp.Or(b.To, "none"))
	}
	p.WriteString("\n")
	for _, object := range plan.Objects {
		p.object(object)
	}
	p.addons(plan.Addons)
	section(p, "Changed by others:", plan.Drift, func(drift lcm.Drift) {
		outcome := "would be overwritten"
		if drift.Kept {
			outcome = "kept"
		}
		p.line(1, "!", "%s/%s: %s (by %s; %s)", drift.Kind, drift.Name, drift.Path, cmp.Or(drift.Manager, "someone"), outcome)
	})
	section(p, "Stays:", plan.Kept, func(kept lcm.KeptObject) { p.line(1, "", "%s/%s: %s", kept.Kind, kept.Name, kept.Reason) })
	section(p, "Machines:", plan.Machines, func(machines lcm.MachineDiff) {
		p.line(1, "!", "%s/%s: %s", machines.Kind, machines.Name, outcome(machines))
	})
	section(p, "Conflicts:", plan.Conflicts, func(conflict string) { p.line(1, "!", "%s", conflict) })
	p.WriteString("\nPlan: " + summary(plan) + ".\n")
}

// addons prints what changes in the cluster itself, under each add-on's name.
func (p *planPrinter) addons(objects []lcm.ObjectDiff) {
	byAddon := func(a, b lcm.ObjectDiff) int { return strings.Compare(a.Addon, b.Addon) }
	last := ""
	for _, object := range slices.SortedStableFunc(slices.Values(objects), byAddon) {
		if object.Addon != last {
			p.WriteString("\n")
			p.line(0, "", "In the cluster, from the add-on %s:", object.Addon)
		}
		last, object.Name = object.Addon, path.Join(object.Namespace, object.Name)
		p.object(object)
	}
}

func outcome(machines lcm.MachineDiff) string {
	if machines.Action == "managed" {
		return "upgraded by its service"
	}
	count := "its machines"
	if machines.Count > 0 {
		count = message.Count(machines.Count, "machine")
	}
	return count + " " + map[string]string{
		"replace": "replaced", "may-replace": "possibly replaced", "delete": "deleted",
		"on-delete": "outdated, and replaced only when deleted",
	}[machines.Action]
}

func section[T any](p *planPrinter, title string, items []T, each func(T)) {
	if len(items) > 0 {
		p.WriteString("\n" + title + "\n")
	}
	for _, item := range items {
		each(item)
	}
}

func (p *planPrinter) object(object lcm.ObjectDiff) {
	note := ""
	switch {
	case object.Predecessor != "":
		note = "(succeeds " + object.Predecessor + ")"
	case object.AfterRollout:
		note = "(once nothing uses it)"
	case object.Action == "adopt":
		note = "(adopted as it is)"
	}
	mark := map[string]string{"create": "+", "rotate": "+", "update": "~", "adopt": "=", "delete": "-"}[object.Action]
	p.line(0, mark, "%s/%s %s", object.Kind, object.Name, note)
	if object.Action == "create" && !p.newContent {
		return
	}
	for _, field := range object.Fields {
		p.field(field)
	}
}

func (p *planPrinter) field(field lcm.FieldDiff) {
	from, to := asYAML(field.From), asYAML(field.To)
	mark := "~"
	switch {
	case field.From == nil:
		mark = "+"
	case field.To == nil:
		mark = "-"
	}
	switch {
	case isBlock(field.From, from) || isBlock(field.To, to):
		p.line(2, mark, "%s:", field.Path)
		p.lines(from, to)
	case mark == "~":
		p.line(2, mark, "%s: %s -> %s", field.Path, strings.TrimSpace(from), strings.TrimSpace(to))
	default:
		p.line(2, mark, "%s: %s", field.Path, strings.TrimSpace(from+to))
	}
}

// lines writes the lines that differ, with a few around them.
func (p *planPrinter) lines(from, to string) {
	hunks := 0
	for line := range strings.Lines(string(diff.Diff("", []byte(from), "", []byte(to)))) {
		switch mark, text := line[:1], strings.TrimSuffix(line[1:], "\n"); {
		case mark == "@":
			hunks++
			if hunks > 1 {
				p.line(4, "", "  ...")
			}
		case hunks == 0: // the diff's header
		case mark == " ":
			p.line(5, "", "%s", text)
		default:
			p.line(4, mark, "%s", text)
		}
	}
}

// isBlock reports whether a value goes below its path: its YAML text has several lines, or it is a list or map with content.
func isBlock(value json.RawMessage, text string) bool {
	hasItems := len(value) > len("[]") && (value[0] == '[' || value[0] == '{')
	return hasItems || strings.Count(text, "\n") > 1
}

func asYAML(value json.RawMessage) string {
	var content any
	if kjson.Unmarshal(value, &content) != nil {
		return ""
	}
	text, _ := yamldoc.Encode(content) // it came from JSON
	return string(text)
}

// summary counts the objects and machines that a plan touches.
func summary(plan *lcm.ClusterDiff) string {
	objects, machines := map[string]int{}, map[string]int{}
	for _, object := range slices.Concat(plan.Objects, plan.Addons) {
		objects[object.Action]++
	}
	for _, group := range plan.Machines {
		machines[group.Action] += group.Count
	}
	created := objects["create"] + objects["rotate"]
	text := fmt.Sprintf("%d to create, %d to change, %d to delete", created, objects["update"], objects["delete"])
	if objects["adopt"] > 0 {
		text += fmt.Sprintf(", %d to adopt", objects["adopt"])
	}
	var parts []string
	for _, part := range []struct{ action, words string }{
		{"replace", "to replace"}, {"may-replace", "possibly to replace"}, {"on-delete", "to become outdated"}, {"delete", "to delete"},
	} {
		switch count, isAffected := machines[part.action]; {
		case count > 0:
			parts = append(parts, message.Count(count, "machine")+" "+part.words)
		case isAffected:
			parts = append(parts, "machines "+part.words)
		}
	}
	if _, isAffected := machines["managed"]; isAffected {
		parts = append(parts, "a managed control plane to upgrade")
	}
	return text + "; " + cmp.Or(strings.Join(parts, ", "), "0 machines to replace")
}
