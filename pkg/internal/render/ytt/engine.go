package ytt

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"

	"carvel.dev/ytt/pkg/cmd/ui"
	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/version"
	"carvel.dev/ytt/pkg/workspace"
)

// maxKept is the size of the sources whose compiled form an engine keeps.
const maxKept = 16 << 20

// An engine runs jobs in this process, with ytt's own compiler, modules, schemas and overlays. It takes the place of ytt's
// workspace, which parses a file again at each load and for each job. ytt keeps state in globals, so calls must not overlap.
type engine struct {
	programs map[programKey]*program
	defaults map[[sha256.Size]byte]*defaults
	kept     int
}

func (e *engine) execute(job Job) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = Result{Error: fmt.Sprint(cause)}
		}
		// A template that has failed is left in the middle of its work.
		if result.Error != "" || e.kept > maxKept {
			*e = engine{}
		}
	}()
	if e.programs == nil {
		e.programs, e.defaults = map[programKey]*program{}, map[[sha256.Size]byte]*defaults{}
	}
	version.Version = libraryVersion
	p := newPass(e, job)
	if err := p.run(&result); err != nil {
		return Result{Error: tidy(err.Error())}
	}
	result.Read = slices.Sorted(maps.Keys(p.read))
	return result
}

// A pass is one job on its way.
type pass struct {
	*engine
	job  Job
	root *workspace.Library
	// read gathers the names of the files that are opened.
	read map[string]bool
	// replacement, if not nil, is a List in JSON that takes the place of the job's manifest.
	replacement []byte
}

func newPass(e *engine, job Job) *pass {
	p := &pass{engine: e, job: job, read: map[string]bool{}}
	inputs := job.Files
	if job.Manifest != nil {
		inputs = append(slices.Clip(inputs), File{Name: ManifestFile, Data: job.Manifest, Mark: Data})
	}
	p.root = workspace.NewRootLibrary(load(inputs, p.read))
	return p
}

func (p *pass) run(result *Result) error {
	if p.job.Operation == Parse {
		return parse(p.job.Files)
	}
	base, err := p.loadDefaults()
	if err == nil && p.job.Operation == Describe {
		err = describe(base.schema, result)
	}
	if err != nil {
		return err
	}
	values, err := base.with(p.job.Values, p.job.Operation != Render || p.job.SkipValidation)
	if err != nil {
		return err
	}
	if p.job.Operation != Render {
		return check(values.Doc, result)
	}
	rendered, err := p.render(newLoader(p, values, base), base)
	if err == nil {
		result.Documents, err = documents(rendered)
	}
	if p.replacement != nil {
		result.Documents = slices.Insert(result.Documents, 0, Document{JSON: p.replacement})
	}
	return err
}

// quiet takes what ytt would print for debugging.
var quiet = ui.NewCustomWriterTTY(false, io.Discard, io.Discard)

var loaderOptions = workspace.TemplateLoaderOpts{IgnoreUnknownComments: true}

func executions(skipValidation bool) *workspace.LibraryExecutionFactory {
	return workspace.NewLibraryExecutionFactory(quiet, loaderOptions, skipValidation)
}

// A watchedSource notes that ytt has asked for its content.
type watchedSource struct {
	files.BytesSource
	name string
	read map[string]bool
}

func (s watchedSource) Bytes() ([]byte, error) {
	s.read[s.name] = true
	return s.BytesSource.Bytes()
}

func load(inputs []File, read map[string]bool) []*files.File {
	loaded := make([]*files.File, len(inputs))
	for i, input := range inputs {
		file := files.MustNewFileFromSource(watchedSource{files.NewBytesSource(input.Name, input.Data), input.Name, read})
		kind, marked := map[Mark]files.Type{
			YAMLTemplate: files.TypeYAML, YAMLPlain: files.TypeYAML, TextTemplate: files.TypeText, TextPlain: files.TypeText,
			Starlark: files.TypeStarlark, Data: files.TypeUnknown,
		}[input.Mark]
		if marked {
			file.MarkType(kind)
			file.MarkTemplate(input.Mark == YAMLTemplate || input.Mark == TextTemplate)
		}
		if input.Mark == YAMLPlain {
			file.MarkForOutput(true)
		}
		if input.Mark == Library {
			file.MarkForOutput(false)
		}
		loaded[i] = file
	}
	return files.NewSortedFiles(loaded)
}
