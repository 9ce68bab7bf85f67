package ytt

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/template"
	"carvel.dev/ytt/pkg/template/core"
	"carvel.dev/ytt/pkg/workspace"
	"carvel.dev/ytt/pkg/workspace/datavalues"
	"carvel.dev/ytt/pkg/yamlmeta"
	"carvel.dev/ytt/pkg/yttlibrary"
	"github.com/k14s/starlark-go/starlark"
)

// A loader runs the files of a pass with one set of data values.
type loader struct {
	*pass
	values starlark.Value
	// forText returns ytt's own loader, which runs the text templates.
	forText func() *workspace.TemplateLoader
	// libraries holds the values and schemas that are meant for private libraries.
	libraries *defaults
	// ran holds the templates that have run, for the positions in errors.
	ran    map[string]*template.CompiledTemplate
	loaded map[*files.File]bool
	// shared holds the exports of the files in lcm's own library. They are frozen, so one run serves every load.
	shared map[*files.File]starlark.StringDict
	// lacksOwnLibrary says that a load has failed because the job is without lcm's own library.
	lacksOwnLibrary bool
}

func newLoader(p *pass, values *datavalues.Envelope, libraries *defaults) *loader {
	return &loader{
		pass: p, libraries: libraries, ran: map[string]*template.CompiledTemplate{}, loaded: map[*files.File]bool{},
		shared: map[*files.File]starlark.StringDict{},
		forText: sync.OnceValue(func() *workspace.TemplateLoader {
			return workspace.NewTemplateLoader(
				values, libraries.libraryValues, libraries.librarySchemas, loaderOptions, executions(false), quiet)
		}),
		values: core.NewGoValueWithOpts(values.Doc.AsInterface(), core.GoValueOpts{MapIsStruct: true}).AsStarlarkValue(),
	}
}

// A scope is where a running file is, and so what it can load and read.
type scope struct {
	workspace.LibraryExecutionContext
	template *template.CompiledTemplate
}

const scopeKey = "scope"

// run returns what a file exports and, for YAML, its documents.
func (l *loader) run(at workspace.LibraryExecutionContext, file *files.File) (starlark.StringDict, *yamlmeta.DocumentSet, error) {
	l.loaded[file] = true
	if file.Type() == files.TypeText {
		exports, _, err := l.forText().EvalText(at, file)
		return exports, nil, err
	}
	if file.Type() == files.TypeUnknown {
		return nil, nil, fmt.Errorf("%s is neither YAML, Starlark nor text", file.RelativePath())
	}
	compiled, err := l.program(file)
	if err != nil {
		return nil, nil, err
	}
	if compiled.template == nil {
		return nil, compiled.parsed.DeepCopy(), nil
	}
	l.ran[file.RelativePath()] = compiled.template
	thread := &starlark.Thread{Name: "template=" + file.RelativePath(), Load: l.Load}
	thread.SetLocal(scopeKey, scope{LibraryExecutionContext: at, template: compiled.template})
	exports, output, err := compiled.run(file.RelativePath(), thread)
	if err != nil {
		return nil, nil, template.NewCompiledTemplateMultiError(err, l)
	}
	return exports, output, nil
}

// FindCompiledTemplate gives ytt the lines for an error.
func (l *loader) FindCompiledTemplate(name string) *template.CompiledTemplate { return l.ran[name] }

// Load serves a load statement: of a module, of @LIBRARY:FILE, or of a file beside the running one or from the root.
func (l *loader) Load(thread *starlark.Thread, module string) (starlark.StringDict, error) {
	from := thread.Local(scopeKey).(scope)
	if name, isBuiltin := strings.CutPrefix(module, "@ytt:"); isBuiltin {
		return l.builtinModule(from, name)
	}
	switch module {
	case secretsModule:
		return secretsExports, nil
	case pathsModule:
		return pathsExports, nil
	case manifestModule:
		return l.manifestExports(), nil
	}
	if private, isPrivate := strings.CutPrefix(module, "@"); isPrivate {
		name, file, hasFile := strings.Cut(private, ":")
		if !hasFile {
			return nil, errors.New("want @LIBRARY:FILE, such as @ytt:data")
		}
		// lcm's own library can be loaded from anywhere.
		if name == ownLibraryName {
			from.Current = l.root
		}
		library, err := from.Current.FindAccessibleLibrary(name)
		if err != nil {
			l.lacksOwnLibrary = name == ownLibraryName
			return nil, err
		}
		from.Current, from.Root, module = library, library, file
	}
	library, name := from.locate(module)
	found, err := library.FindFile(name)
	if err != nil {
		return nil, err
	}
	if !found.File.IsLibrary() {
		return nil, fmt.Errorf("%s is no library, whose name would end in .star or .lib.yaml; read other files with data.read",
			found.File.RelativePath())
	}
	if exports, isKnown := l.shared[found.File]; isKnown {
		return exports, nil
	}
	exports, _, err := l.run(workspace.LibraryExecutionContext{Current: found.Library, Root: from.Root}, found.File)
	if err == nil && strings.HasPrefix(found.File.RelativePath(), OwnLibrary) {
		l.shared[found.File] = exports
	}
	return exports, err
}

func (l *loader) builtinModule(from scope, name string) (starlark.StringDict, error) {
	switch name {
	case "data":
		return yttlibrary.NewDataModule(l.values, from).AsModule(), nil
	case "template":
		return yttlibrary.NewTemplateModule(from.template.TplReplaceNode).AsModule(), nil
	case "library":
		return workspace.NewLibraryModule(
			from.LibraryExecutionContext, executions(false), l.libraries.libraryValues, l.libraries.librarySchemas).AsModule(), nil
	}
	return sharedModules().FindModule(name)
}

// sharedModules holds the modules that are the same for every file.
var sharedModules = sync.OnceValue(func() yttlibrary.API { return yttlibrary.NewAPI(nil, yttlibrary.DataModule{}, nil, quiet) })

// locate returns the library from which a path starts, and the path within it.
func (s scope) locate(name string) (*workspace.Library, string) {
	if files.IsRootPath(name) {
		return s.Root, files.StripRootPath(name)
	}
	return s.Current, name
}

// FileData serves data.read.
func (s scope) FileData(name string) ([]byte, error) {
	library, name := s.locate(name)
	found, err := library.FindFile(name)
	if err != nil {
		return nil, err
	}
	return found.File.Bytes()
}

// FilePaths serves data.list.
func (s scope) FilePaths(dir string) (names []string, err error) {
	library, below := s.locate(dir)
	if below != "" {
		if library, err = library.FindLibrary(below); err != nil {
			return nil, err
		}
	}
	for _, file := range library.ListAccessibleFiles() {
		name := file.RelativePath()
		if below != dir {
			name = files.MakeRootPath(name)
		}
		names = append(names, name)
	}
	return names, nil
}
