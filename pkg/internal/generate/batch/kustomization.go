package batch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// remoteResource matches what kustomize would download or clone.
var remoteResource = regexp.MustCompile(`(?i)://|^git::|^[\w.-]+@[\w.-]+:|^github\.com[/:]`)

// urlLogin matches the login of an address. A Git host takes a token as the user's name.
var urlLogin = regexp.MustCompile(`://[^/]*@`)

// A kustomization is what lcm reads of kustomize's file.
type kustomization struct {
	// resources holds the entries of resources, bases and components, as they were typed.
	resources []string
	// otherFields names the fields that may add or change objects, which only kustomize can run.
	otherFields []string
}

func readKustomization(file string) (k kustomization, err error) {
	data, err := fileset.ReadFile(file)
	if err != nil {
		return k, err
	}
	root, err := yamldoc.One(file, data)
	if err != nil {
		return k, err
	}
	var repeated *yaml.Node
	value, err := (&yamldoc.Converter{File: file, Duplicate: func(key *yaml.Node) { repeated = key }}).Value(root)
	fields, isMap := value.(map[string]any)
	switch {
	case err != nil:
		return k, err
	case repeated != nil:
		return k, fmt.Errorf("%s:%d: duplicate key %q", file, repeated.Line, repeated.Value)
	case !isMap:
		return k, fmt.Errorf("%s:%d: a kustomization is a map, with a list under resources", file, root.Line)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		// kustomize takes the names of its fields in any letter case.
		switch strings.ToLower(name) {
		case "apiversion", "kind", "metadata":
		case "resources", "bases", "components":
			entries, ok := textList(fields[name])
			if !ok {
				return k, fmt.Errorf("%s: %s must be a list of paths, with quotes around one that looks like a number", file, name)
			}
			k.resources = append(k.resources, entries...)
		default:
			k.otherFields = append(k.otherFields, name)
		}
	}
	return k, nil
}

// textList returns the items of a list that has only text. Null is an empty list.
func textList(value any) (texts []string, ok bool) {
	items, isList := value.([]any)
	for _, item := range items {
		text, _ := item.(string)
		if text == "" {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, isList || value == nil
}
