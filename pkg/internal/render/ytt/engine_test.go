package ytt

import (
	"slices"
	"testing"

	yttcmd "carvel.dev/ytt/pkg/cmd/template"
	"carvel.dev/ytt/pkg/files"
)

// byYtt runs a job as the ytt CLI would.
func byYtt(job Job) (string, error) {
	options := yttcmd.NewOptions()
	options.IgnoreUnknownComments = true
	options.DataValuesFlags.FromFiles = []string{"values"}
	options.DataValuesFlags.ReadFilesFunc = func(string) ([]*files.File, error) {
		return load([]File{{Name: "values.yaml", Data: job.Values}}, map[string]bool{}), nil
	}
	output := options.RunWithFiles(yttcmd.Input{Files: load(job.Files, map[string]bool{})}, quiet)
	if output.Err != nil {
		return "", output.Err
	}
	converted, err := documents(output.DocSet.Items)
	return joined(converted), err
}

func joined(documents []Document) (text string) {
	for _, document := range documents {
		text += string(document.JSON) + "\n"
	}
	return text
}

const (
	loads       = "#@ load(\"@ytt:data\", \"data\")\n#@ load(\"@ytt:overlay\", \"overlay\")\n#@ load(\"@ytt:template\", \"template\")\n"
	plainValues = "#@data/values\n---\nA: default\n"
)

// TestEngineAgreesWithYtt runs each set of files on one engine, with one set of values after another.
// So it also shows that no job sees anything of an earlier one. It is not parallel, since ytt has globals.
func TestEngineAgreesWithYtt(t *testing.T) {
	for name, tc := range map[string]struct {
		files  []string
		values []string
	}{
		"fragments, loops and text in strings": {files: []string{
			"values.yaml", plainValues,
			"lib/a.lib.yaml", loads + "#@ top = data.values.A\n#@ def item(n):\nat: #@ top + str(n)\n#@ end",
			"a.yaml", loads + "#@ load(\"lib/a.lib.yaml\", \"item\")\n#@ for n in range(2):\n---\n_: #@ template.replace(item(n))\n" +
				"#@yaml/text-templated-strings\nk(@= str(n) @): (@= data.values.A @)\n#@ end",
		}},
		"overlays on plain YAML": {files: []string{
			"values.yaml", plainValues,
			"b.yaml", "list: [1]\n---\nlist: []",
			"a.yaml", loads + "#@overlay/match by=overlay.all, expects=2\n---\nlist:\n- #@ data.values.A",
		}},
		"a library's fragment in two files": {files: []string{
			"values.yaml", plainValues,
			"a.lib.yaml", "#@ def make():\nlist: []\n#@ end\n#@ shared = make()",
			"b.yaml", "#@ load(\"a.lib.yaml\", \"shared\")\n---\none: #@ shared",
			"c.yaml", "#@ load(\"a.lib.yaml\", \"shared\")\n---\ntwo: #@ shared",
			"d.yaml", loads + "#@overlay/match by=lambda i, left, right: \"one\" in left\n---\none:\n  list:\n  - #@ data.values.A",
		}},
		"nested defaults": {files: []string{
			"schema.yaml", "#@data/values-schema\n---\n#@schema/nullable\nA:\n  inner: {x: a, z: b}\nL:\n- {name: \"\", tags: {t: c}}",
			"values.yaml", "#@data/values\n---\nA: {}\nL: [{name: own}]",
			"a.yaml", loads + "---\nall: #@ data.values",
		}, values: []string{"{A: {inner: {x: first}}, L: [{tags: {t: first}}]}", "{A: {inner: {z: second}}}", "{L: [{}]}", "{A: 1}", ""}},
		"a rule, and a library that only refuses": {files: []string{
			"schema.yaml", "#@data/values-schema\n---\n#@schema/validation min_len=4\nA: default",
			"check.star", "load(\"@ytt:data\", \"data\")\ndata.values.A != \"second\" or fail(\"no\")",
			"a.yaml", "a: 1",
		}, values: []string{"A: one", "A: first", "A: second", "A: third"}},
		"a failure inside a function": {files: []string{
			"values.yaml", plainValues,
			"a.yaml", loads + "#@ def f():\na:\n  b: #@ fail(\"no\") if data.values.A == \"first\" else 1\n#@ end\n--- #@ f()",
		}},
		"files, text and private libraries": {files: []string{
			"values.yaml", plainValues + "#@library/ref \"@p\"\n#@data/values\n---\nB: set",
			"sub/data.bin", "bytes",
			"sub/t.lib.txt", "(@ def greet(name): @)hi (@= name @)(@ end @)",
			"sub/b.star", "load(\"@ytt:data\", \"data\")\nnear = [data.read(\"data.bin\"), data.list(), " +
				"data.list(\"/\"), data.list(\"/sub\")]",
			"_ytt_lib/p/values.yaml", "#@data/values\n---\nB: unset",
			"_ytt_lib/p/p.yaml", loads + "---\nb: #@ data.values.B",
			"_ytt_lib/p/p.star", "name = \"private\"",
			"a.yaml", loads + "#@ load(\"@ytt:library\", \"library\")\n#@ load(\"@p:p.star\", \"name\")\n" +
				"#@ load(\"/sub/b.star\", \"near\")\n" +
				"#@ load(\"sub/t.lib.txt\", \"greet\")\n---\na: #@ [name, near, greet(data.values.A)]\n" +
				"--- #@ template.replace(library.get(\"p\").eval())",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var job Job
			for pair := range slices.Chunk(tc.files, 2) {
				job.Files = append(job.Files, File{Name: pair[0], Data: []byte(pair[1])})
			}
			if tc.values == nil {
				tc.values = []string{"A: first", "A: second", ""}
			}
			var e engine
			for i, values := range tc.values {
				job.Values = []byte(values)
				got := e.execute(job)
				want, err := byYtt(job)
				if (err != nil) != (got.Error != "") || joined(got.Documents) != want || err != nil && i == len(tc.values)-1 {
					t.Errorf("with %q: got %s%s, want %s%v", values, joined(got.Documents), got.Error, want, err)
				}
			}
		})
	}
}
