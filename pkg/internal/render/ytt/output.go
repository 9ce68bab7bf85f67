package ytt

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"carvel.dev/ytt/pkg/filepos"
	"carvel.dev/ytt/pkg/orderedmap"
	"carvel.dev/ytt/pkg/yamlmeta"
)

// documents converts those that have content.
func documents(rendered []*yamlmeta.Document) (converted []Document, err error) {
	for _, item := range rendered {
		if item.IsEmpty() {
			continue
		}
		var document Document
		if item.Position != nil {
			document.Place = item.Position.AsCompactString()
			document.findParts(nil, item.Position.GetFile(), item.Value)
		}
		if document.JSON, err = json.Marshal(plain(item.AsInterface())); err != nil {
			return nil, fmt.Errorf("%s: %w", document.Place, err)
		}
		converted = append(converted, document)
	}
	return converted, nil
}

// findParts adds the fields below a path that an overlay or a library wrote, and not the file that holds them.
func (d *Document) findParts(path []string, file string, value any) {
	visit := func(step string, position *filepos.Position, value any) {
		path, file := append(path, step), file
		if position.IsKnown() && position.GetFile() != file {
			file = position.GetFile()
			d.Parts = append(d.Parts, Part{Path: slices.Clone(path), Place: position.AsCompactString()})
		}
		d.findParts(path, file, value)
	}
	switch value := value.(type) {
	case *yamlmeta.Map:
		for _, item := range value.Items {
			visit(fmt.Sprint(item.Key), item.Position, item.Value)
		}
	case *yamlmeta.Array:
		for i, item := range value.Items {
			visit(strconv.Itoa(i), item.Position, item.Value)
		}
	}
}

// plain converts ytt's ordered maps, whose keys may be numbers or booleans, to JSON's.
func plain(value any) any {
	switch value := value.(type) {
	case *orderedmap.Map:
		fields := make(map[string]any, value.Len())
		value.Iterate(func(key, item any) { fields[fmt.Sprint(key)] = plain(item) })
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = plain(item)
		}
		return items
	}
	return value
}

var (
	goTrace         = regexp.MustCompile(`(?s) \(backtrace: goroutine .*?\n\s*\)`)
	unloadedAdapter = regexp.MustCompile(`cannot load @[\w.-]+:adapters/|load: name configure not found`)
	refusal         = regexp.MustCompile(`(?s)- assert\.fail: fail: (.*?)\n\s+in \S+\n(?:.*?\n)??\s+(\S+:\d+) \|`)
)

// tidy drops the Go trace that ytt adds to some errors, and its blank lines. A template's own refusal
// is written for the user, so it needs no trace at all.
func tidy(message string) string {
	message = strings.ReplaceAll(message, OwnLibrary+"_ytt_lib/", "")
	// The way through lcm's own library to an adapter that does not load is of no use to its author.
	if at := unloadedAdapter.FindStringIndex(message); at != nil {
		message = message[at[0]:]
	}
	if match := refusal.FindStringSubmatch(message); match != nil {
		return match[1] + " (" + match[2] + ")"
	}
	return strings.ReplaceAll(strings.TrimSpace(goTrace.ReplaceAllString(message, "")), "\n\n", "\n")
}
