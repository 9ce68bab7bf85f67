package lcm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// Values give variables their values. Set and SetFile win over Env, which wins over Files.
type Values struct {
	// Files are YAML or JSON maps of values. A later one wins.
	Files []string
	// Set holds values as text, and SetFile the paths of files that each hold one.
	Set, SetFile map[string]string
	// Env is asked for the variables that a plan declares. Pass os.LookupEnv, or leave it nil.
	Env func(name string) (string, bool)
}

// A Variable is a name that a plan, an overlay or a provider's components read.
type Variable struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Required    bool   `json:"required"`
	Default     string `json:"default"`
	Description string `json:"description"`
	// Source says where the current value comes from: a flag, FILE:LINE, "environment" or "default".
	// It is empty for a required variable that nothing sets.
	Source string `json:"source"`
	// DeclaredBy names the provider or overlay.
	DeclaredBy string `json:"declaredBy"`
}

// loadedInputs are values and overlays with their files read.
type loadedInputs struct {
	flags, files values.Layer
	env          func(string) (string, bool)
	overlays     []*render.Overlay
}

func (in Values) load() (*loadedInputs, error) {
	loaded := &loadedInputs{flags: values.Layer{}, files: values.Layer{}, env: in.Env}
	for _, file := range in.Files {
		data, err := fileset.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("values: %w", err)
		}
		layer, err := values.ParseFile(file, data)
		if err != nil {
			return nil, err
		}
		loaded.files = layer.Over(loaded.files)
	}
	for _, key := range slices.Sorted(maps.Keys(in.Set)) {
		if err := loaded.flag(key, in.Set[key], "--set"); err != nil {
			return nil, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(in.SetFile)) {
		data, err := fileset.ReadFile(in.SetFile[key])
		if err == nil {
			data, err = fileset.DecodeText(in.SetFile[key], data)
		}
		if err != nil {
			return nil, fmt.Errorf("--set-file %s: %w", key, err)
		}
		if err := loaded.flag(key, string(data), "--set-file"); err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

func (in Values) loadWith(overlays []string) (*loadedInputs, error) {
	loaded, err := in.load()
	if err == nil {
		loaded.overlays, err = syncx.Map(1, overlays, render.LoadOverlay)
	}
	return loaded, err
}

// flag adds a value of the highest rank. Two that disagree are an error, since neither outranks the other.
func (in *loadedInputs) flag(key, value, source string) error {
	if !utf8.ValidString(value) {
		return fmt.Errorf("%s: the value of %s is not UTF-8 text", source, key)
	}
	if other := in.flags[strings.ToUpper(key)]; other != nil && other.Text != value {
		return fmt.Errorf("%s is given twice with different values, by %s and by %s", key, other.Source, source)
	}
	in.flags.Put(key, value, source)
	return nil
}

func (op *operation) values() *values.Set {
	return values.New(op.inputs.flags, op.inputs.env, op.inputs.files, op.notify)
}

func publicVariables(variables []values.Variable) []Variable {
	listed := make([]Variable, len(variables))
	for i, v := range variables {
		if v.Source == "" && !v.Required {
			v.Source = values.Default
		}
		listed[i] = Variable{Name: v.Name, Type: v.Type, Required: v.Required, Default: v.Default, Description: v.Description, Source: v.Source, DeclaredBy: v.Owner}
	}
	return listed
}
