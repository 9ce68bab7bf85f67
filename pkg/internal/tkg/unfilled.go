package tkg

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

var placeholder = regexp.MustCompile(`\$\{( *)([A-Z_][A-Z0-9_]*) *\}`)

// Unfilled reports the placeholders of base templates that no overlay replaced. A ${NAME} is a shell
// script's own if it is part of a longer text whose line is in no base template, or if the user typed it.
func (c *Cluster) Unfilled(objects []*manifest.Object) error {
	var problems []error
	for _, object := range objects {
		manifest.Walk(object.Object, func(path manifest.Path, value any) {
			content, _ := value.(string)
			for _, match := range placeholder.FindAllStringSubmatch(content, -1) {
				whole, space, key := match[0], match[1], match[2]
				// No shell takes a space before the name.
				inScript := space == "" && whole != content && !c.inBaseTemplate(content, whole)
				if inScript || c.typedByUser(whole) {
					continue
				}
				hint := cmp.Or(c.cloud.Hints[key], "the plan's overlays must replace it, for which they may need more values")
				problems = append(problems, fmt.Errorf("%s: %s: the plan left the placeholder %s unfilled; %s", object, path, whole, hint))
			}
		})
	}
	return errors.Join(problems...)
}

func (c *Cluster) inBaseTemplate(content, part string) bool {
	for line := range strings.Lines(content) {
		if strings.Contains(line, part) && slices.ContainsFunc(c.files, func(file ytt.File) bool {
			return strings.HasPrefix(file.Name, "base-template") && bytes.Contains(file.Data, []byte(strings.TrimSpace(line)))
		}) {
			return true
		}
	}
	return false
}

func (c *Cluster) typedByUser(part string) bool {
	for _, value := range c.values {
		if strings.Contains(value.Text, part) {
			return true
		}
	}
	return false
}
