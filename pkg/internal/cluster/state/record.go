// Package state keeps in Secrets what lcm was given and what it applied, for the next change.
package state

import (
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// v1Key names the Secret's entry. It is also the version of the format, which clusters keep.
const v1Key = "record.v1.json"

// A Record is what lcm was given, in version 1. A management cluster has one, and so has a cluster until its next change.
type Record struct {
	Values map[string]Value `json:"values"`
	// Readers lists, on a management cluster, the values that each provider reads.
	Readers  map[string][]string `json:"readers,omitempty"`
	Overlays []Overlay           `json:"overlays,omitempty"`
	// Providers says, on a management cluster, what each provider was made with. A record of an earlier lcm lacks it.
	Providers map[string]Provider `json:"providers,omitempty"`
	// Pending is the record that an unfinished upgrade of a cluster leads to.
	Pending *Record `json:"pending,omitempty"`
}

// A Provider is what lcm last applied for one provider of a management cluster.
type Provider struct {
	// Bundles holds the versions, by name, of its own bundle and of the overlay bundles that changed its components.
	Bundles map[string]string `json:"bundles"`
	// Objects names its components' objects, each as KIND.GROUP/NAMESPACE/NAME.
	Objects []string `json:"objects"`
}

// A Value is text, or a list or map in YAML's flow style.
type Value struct {
	Text       string `json:"text"`
	Structured bool   `json:"structured,omitempty"`
}

// NewRecord returns an empty record.
func NewRecord() *Record {
	return &Record{Values: map[string]Value{}, Readers: map[string][]string{}, Providers: map[string]Provider{}}
}

// Decode reads the record in a Secret.
func Decode(secret *manifest.Object) (*Record, error) {
	r := NewRecord()
	data, err := base64.StdEncoding.DecodeString(secret.Text("data", v1Key))
	if err != nil || json.Unmarshal(data, r) != nil || r.Values == nil {
		return nil, fmt.Errorf("the Secret %s/%s is not a record that this lcm can read; delete it, and give all values and overlays again",
			secret.GetNamespace(), secret.GetName())
	}
	return r, nil
}

// Secret returns the record as an object.
func (r *Record) Secret(namespace, name string) *manifest.Object {
	data, _ := json.Marshal(r) // it holds only text and bytes
	return manifest.New(map[string]any{
		"apiVersion": "v1", "kind": kinds.Secret.Kind,
		"metadata": map[string]any{"name": name, "namespace": namespace},
		"data":     map[string]any{v1Key: base64.StdEncoding.EncodeToString(data)},
	})
}

// Layer returns the values with the given names.
func (r *Record) Layer(names []string) values.Layer {
	layer := values.Layer{}
	for _, name := range names {
		if value, ok := r.Values[name]; ok {
			layer[name] = &values.Value{Key: name, Text: value.Text, Structured: value.Structured, Source: values.Stored}
		}
	}
	return layer
}

// Put stores a value.
func (r *Record) Put(name string, value values.Value) {
	r.Values[name] = Value{Text: value.Text, Structured: value.Structured}
}
