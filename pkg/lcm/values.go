package lcm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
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
		if err := loaded.Flags.PutFlag(key, in.Set[key], values.SetFlag); err != nil {
			return loaded, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(in.SetFile)) {
		text, err := readValueFile(key, in.SetFile[key])
		if err != nil {
			return loaded, fmt.Errorf("cannot read the file for %s: %w", key, err)
		}
		if err := loaded.Flags.PutFlag(key, text, values.SetFileFlag); err != nil {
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
	if err == nil {
		err = values.CheckDecrypted(path, data)
	}
	// The user may have given the secret itself in place of a path, so the error must not repeat it.
	if unread, ok := errors.AsType[*fs.PathError](err); ok && (values.Value{Key: key, Text: unread.Path}).HoldsSecret() {
		return "", message.WithHint(unread.Err, message.Hint{
			CommandLine: "--set-file takes a path; for the value itself, use --set",
			API:         "Values.SetFile takes a path; for the value itself, use Values.Set",
		})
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
