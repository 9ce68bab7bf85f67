package lcm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// Values give variables their values. Set and SetFile win over Env, which wins over Data, EnvFiles and Files, in that order.
type Values struct {
	// Files are YAML or JSON maps of values. A later one wins.
	Files []string
	// EnvFiles hold KEY=value and export lines. A later one wins.
	EnvFiles []string
	// Stdin, if not nil, is read for the one file that is called "-".
	Stdin io.Reader
	// Data holds the content of more files like those in Files.
	Data []File
	// Set holds values as text, and SetFile the paths of files that each hold one.
	Set, SetFile map[string]string
	// Env is asked for the variables that a plan declares. Pass os.LookupEnv, or leave it nil.
	Env func(name string) (string, bool)
}

// A File is the content of a file, with the name that messages give it.
type File struct {
	Name    string
	Content []byte
}

// An Overlay is one ytt overlay in Content, or a folder of them in Files. A cluster keeps it by its Name,
// as it keeps another by its path.
type Overlay struct {
	Name    string
	Content []byte
	Files   fs.FS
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
	// Feature marks a variable that is not the provider's, but an overlay bundle's or lcm's own.
	Feature bool `json:"feature,omitempty"`
	// Allowed lists, with commas, the values to which the schema limits it.
	Allowed string `json:"allowed,omitempty"`
	Example string `json:"example,omitempty"`
	// DefaultWarning says why the default should not be kept.
	DefaultWarning string `json:"defaultWarning,omitempty"`
}

func publicVariable(v values.Variable) Variable {
	if v.Source == "" && !v.Required {
		v.Source = values.Default
	}
	return Variable{
		Name: v.Name, Type: v.Type, Required: v.Required, Default: v.Default, Description: v.Description,
		Source: v.Source, DeclaredBy: v.Owner, Feature: v.Owner == values.OwnerLCM || label.TypeOf(v.Owner) == label.Overlay,
		Allowed: values.ListAllowed(v.Allowed), Example: v.Example, DefaultWarning: v.DefaultWarning,
	}
}

// given reports whether there is any value or file of them, the environment aside.
func (in Values) given() bool {
	return len(in.Files)+len(in.EnvFiles)+len(in.Data)+len(in.Set)+len(in.SetFile) > 0
}

func (in Values) load() (loaded generate.Inputs, err error) {
	loaded.Sources = values.Sources{Flags: values.Layer{}, Env: in.Env}
	loaded.Paths = slices.AppendSeq(slices.Concat(in.Files, in.EnvFiles), maps.Values(in.SetFile))
	loaded.Files, err = in.readFiles()
	if err != nil {
		return loaded, err
	}
	for _, key := range slices.Sorted(maps.Keys(in.Set)) {
		if err := loaded.Flags.PutFlag(key, in.Set[key], "--set"); err != nil {
			return loaded, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(in.SetFile)) {
		text, err := readValueFile(key, in.SetFile[key])
		if err != nil {
			return loaded, fmt.Errorf("--set-file %s: %w", key, err)
		}
		if err := loaded.Flags.PutFlag(key, text, "--set-file"); err != nil {
			return loaded, err
		}
	}
	return loaded, nil
}

// readValueFile returns the text of a file that holds the value of key.
func readValueFile(key, path string) (string, error) {
	data, err := fileset.ReadFile(path)
	if err == nil {
		data, err = fileset.DecodeText(path, data)
	}
	// The user may have given the secret itself in place of a path, so the error must not repeat it.
	if unread, ok := errors.AsType[*fs.PathError](err); ok && (values.Value{Key: key, Text: unread.Path}).HoldsSecret() {
		return "", fmt.Errorf("cannot read the file that it names: %w; for the value itself, use --set", unread.Err)
	}
	return string(data), err
}

// stdinName is what stands for Values.Stdin among files.
const stdinName = "-"

// readsStdin reports whether one of the files is Stdin.
func (in Values) readsStdin() bool {
	return in.Stdin != nil && slices.Contains(slices.Concat(in.Files, in.EnvFiles), stdinName)
}

var errStdinTwice = errors.New("standard input can be read only once; give - for one file")

func (in Values) read(path string) (file File, err error) {
	if path == stdinName && in.Stdin != nil {
		file.Name = "stdin"
		file.Content, err = fileset.ReadAll(file.Name, in.Stdin)
		return file, err
	}
	content, err := fileset.ReadFile(path)
	return File{Name: path, Content: content}, err
}

func (in Values) readFiles() (values.Layer, error) {
	paths := slices.Concat(in.Files, in.EnvFiles)
	if in.readsStdin() && slices.Contains(paths[slices.Index(paths, stdinName)+1:], stdinName) {
		return nil, errStdinTwice
	}
	files, err := syncx.Map(1, paths, in.read)
	if err != nil {
		return nil, fmt.Errorf("values: %w", err)
	}
	merged, budget := values.Layer{}, new(yamldoc.Budget)
	for i, file := range slices.Concat(files, in.Data) {
		var layer values.Layer
		isEnvFile := i >= len(in.Files) && i < len(paths)
		if isEnvFile {
			layer, err = values.ParseEnvFile(file.Name, file.Content)
		} else {
			layer, err = values.ParseFileWithin(budget, cmp.Or(file.Name, "values"), file.Content)
		}
		if err != nil {
			return nil, err
		}
		maps.Copy(merged, layer)
	}
	return merged, nil
}

// loadWith is load with overlays: those at paths, and then those in memory.
func (in Values) loadWith(paths []string, inMemory []Overlay) (generate.Inputs, error) {
	loaded, err := in.load()
	if err != nil {
		return loaded, err
	}
	loaded.Overlays, err = syncx.Map(1, paths, yttplan.LoadOverlay)
	if err != nil {
		return loaded, err
	}
	loaded.Paths = append(loaded.Paths, paths...)
	more, err := syncx.Map(1, inMemory, Overlay.load)
	loaded.Overlays = append(loaded.Overlays, more...)
	return loaded, err
}

func (o Overlay) load() (*yttplan.Overlay, error) {
	switch {
	case o.Name == "":
		return nil, errors.New("an Overlay needs a Name")
	case (o.Content == nil) == (o.Files == nil):
		return nil, fmt.Errorf("the Overlay %s needs either Content or Files", o.Name)
	case o.Files == nil:
		return &yttplan.Overlay{Path: o.Name, Single: true, Files: fileset.Set{filepath.Base(o.Name): fileset.Bytes(o.Content)}}, nil
	}
	files, err := fileset.FromFS(o.Files)
	return &yttplan.Overlay{Path: o.Name, Files: files}, err
}
