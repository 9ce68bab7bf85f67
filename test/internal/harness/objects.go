package harness

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// Objects reads a manifest as kubectl does, so that no test judges lcm's output by lcm's own parser.
func Objects(t testing.TB, manifest string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	reader := kyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		Check(t, err)
		var content map[string]any
		Check(t, kyaml.Unmarshal(document, &content))
		if content != nil {
			objects = append(objects, &unstructured.Unstructured{Object: content})
		}
	}
}

// OfKind returns the objects of a kind.
func OfKind(objects []*unstructured.Unstructured, kind string) []*unstructured.Unstructured {
	var found []*unstructured.Unstructured
	for _, object := range objects {
		if object.GetKind() == kind {
			found = append(found, object)
		}
	}
	return found
}

// At returns the value at a path such as spec.files.0.path, or nil.
func At(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		index, err := strconv.Atoi(step)
		if items, isList := value.([]any); isList && err == nil && index < len(items) {
			value = items[index]
		} else {
			fields, _ := value.(map[string]any)
			value = fields[step]
		}
	}
	return value
}
