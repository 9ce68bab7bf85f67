package ytt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/template"
	"carvel.dev/ytt/pkg/template/core"
	"carvel.dev/ytt/pkg/yamlmeta"
	"carvel.dev/ytt/pkg/yamltemplate"
	"github.com/k14s/starlark-go/starlark"
	"github.com/k14s/starlark-go/syntax"
)

// A programKey identifies a file's content.
type programKey struct {
	name, text string
	kind       files.Type
	isTemplate bool
}

// A program is a file that is parsed and compiled, to run any number of times.
type program struct {
	// parsed is a YAML file's own text, as a tree. The other fields are unset where that holds no templating.
	parsed   *yamlmeta.DocumentSet
	template *template.CompiledTemplate
	// code is compiled at its first run.
	code *starlark.Program
	// builtins are the functions through which that code builds its documents.
	builtins     starlark.StringDict
	instructions *template.InstructionSet
}

// program returns the program of a YAML or Starlark file.
func (e *engine) program(file *files.File) (*program, error) {
	data, err := file.Bytes()
	if err != nil {
		return nil, err
	}
	key := programKey{file.RelativePath(), string(data), file.Type(), file.IsTemplate() || file.IsLibrary()}
	if e.programs[key] == nil {
		compiled, err := compile(key)
		if err != nil {
			return nil, err
		}
		e.programs[key], e.kept = compiled, e.kept+len(data)
	}
	return e.programs[key], nil
}

func compile(file programKey) (p *program, err error) {
	p = &program{}
	if file.kind == files.TypeStarlark {
		p.instructions = template.NewInstructionSet()
		p.template = template.NewCompiledTemplate(
			file.name, template.NewCodeFromBytes([]byte(file.text), p.instructions), p.instructions, template.NewNodes(), nil)
		return p, nil
	}
	options := yamlmeta.DocSetOpts{AssociatedName: file.name, WithoutComments: !file.isTemplate}
	p.parsed, err = yamlmeta.NewDocumentSetFromBytes([]byte(file.text), options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.name, err)
	}
	if !file.isTemplate || !yamltemplate.HasTemplating(p.parsed) {
		p.parsed.OverrideMapKeys()
		return p, nil
	}
	p.template, err = yamltemplate.NewTemplate(file.name, yamltemplate.TemplateOpts{IgnoreUnknownComments: true}).Compile(p.parsed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.name, err)
	}
	return p, p.takeBuiltins()
}

// takeBuiltins gets the template's own functions. ytt hands them only to the template's code, which it would parse again
// for each run; so that code is swapped, for one run, for a line that returns them.
func (p *program) takeBuiltins() error {
	lines := p.template.Code()
	prefix := strings.TrimSuffix(lines[0].Instruction.Op().Name, "set_ctx_type")
	var names []string
	op := func(name string) template.InstructionOp {
		names = append(names, prefix+name)
		return template.InstructionOp{Name: prefix + name}
	}
	p.instructions = &template.InstructionSet{
		SetCtxType: op("set_ctx_type"), StartCtx: op("start_ctx"), EndCtx: op("end_ctx"),
		StartNodeAnnotation: op("start_node_annotation"), CollectNodeAnnotation: op("collect_node_annotation"),
		StartNode: op("start_node"), SetNode: op("set_node"), SetMapItemKey: op("set_map_item_key"),
	}
	own := slices.Clone(lines)
	clear(lines)
	lines[0].Instruction = p.instructions.NewCode("builtins = (" + strings.Join(names, ", ") + ")")
	globals, _, err := p.template.Eval(new(starlark.Thread), template.NewNoopCompiledTemplateLoader(p.template))
	copy(lines, own)
	if err != nil {
		return err
	}
	p.builtins = starlark.StringDict{}
	for i, builtin := range globals["builtins"].(starlark.Tuple) {
		p.builtins[names[i]] = builtin
	}
	// The last line ends the outermost context. Without its argument it returns the documents, and this keeps them.
	lines[len(lines)-1].Instruction = p.instructions.NewCode(outputName + " = " + p.instructions.NewEndCtx().AsString())
	return nil
}

// outputName is the global that gets a template's documents.
const outputName = "_lcm_output"

// run returns what the file exports and, for YAML, its documents.
func (p *program) run(name string, thread *starlark.Thread) (exports starlark.StringDict, output *yamlmeta.DocumentSet, err error) {
	// Starlark's parser and ytt's contexts report by panics.
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = cause
		default:
			err = fmt.Errorf("%v", cause)
		}
	}()
	if p.code == nil {
		tree, err := syntax.Parse(name, p.template.CodeAsString(), syntax.BlockScanner)
		if err != nil {
			return nil, nil, err
		}
		template.NewProgramAST(tree, p.instructions).InsertTplCtxs()
		if p.code, err = starlark.FileProgram(tree, p.builtins.Has); err != nil {
			return nil, nil, err
		}
	}
	if exports, err = p.code.Init(thread, p.builtins); err != nil {
		return nil, nil, err
	}
	if p.parsed != nil {
		content, err := core.NewStarlarkValue(exports[outputName]).AsGoValue()
		if err != nil {
			return nil, nil, err
		}
		output = content.(*yamlmeta.DocumentSet)
	}
	exports.Freeze()
	maps.DeleteFunc(exports, func(name string, _ starlark.Value) bool { return strings.HasPrefix(name, "_") })
	return exports, output, nil
}
