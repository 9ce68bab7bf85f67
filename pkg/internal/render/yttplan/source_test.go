package yttplan

import (
	"reflect"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

func TestFromBundle(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		files          map[string]string
		want           map[string]ytt.Mark
		wantIncomplete bool
		wantErr        string
	}{
		"empty folder": {files: map[string]string{"other/a.yaml": ""}},
		"marks": {
			files: map[string]string{"p/a.YML": "", "p/b.lib.yaml": "", "p/c.txt": "", "lib/d.yaml": ""},
			want: map[string]ytt.Mark{
				"p/a.YML": ytt.YAMLTemplate, "p/b.lib.yaml": ytt.Library, "p/c.txt": ytt.Data, "lib/d.yaml": ytt.Library,
			},
		},
		"JSON is an object unless a template reads it": {
			files: map[string]string{
				"p/a.yaml": `#@ data.read("b.json")`, "p/b.json": `{"apiVersion": "v1"}`, "p/c.json": `{"apiVersion": "v1"}`,
			},
			want: map[string]ytt.Mark{"p/a.yaml": ytt.YAMLTemplate, "p/b.json": ytt.Data, "p/c.json": ytt.YAMLTemplate},
		},
		"absent library": {
			files: map[string]string{"p/a.yaml": `#@ load("lib/x.star", "x")`},
			want:  map[string]ytt.Mark{"p/a.yaml": ytt.YAMLTemplate}, wantIncomplete: true,
		},
		"values without a schema": {
			files: map[string]string{"p/a.yaml": "a: #@ data.values.A"},
			want:  map[string]ytt.Mark{"p/a.yaml": ytt.YAMLTemplate}, wantIncomplete: true,
		},
		"a value in a comment": {
			files: map[string]string{"p/a.yaml": "  #! data.values.A\na: 1"},
			want:  map[string]ytt.Mark{"p/a.yaml": ytt.YAMLTemplate},
		},
		"a value on the next line": {
			files: map[string]string{"p/a.yaml": `#@ load("b.star", "a")`, "p/b.star": "a = getattr(data.values,\n  'A')"},
			want:  map[string]ytt.Mark{"p/a.yaml": ytt.YAMLTemplate, "p/b.star": ytt.Library}, wantIncomplete: true,
		},
		"a value in a script's comment": {
			files: map[string]string{"p/a.yaml": "a: |\n  # (@= data.values.A @)"},
			want:  map[string]ytt.Mark{"p/a.yaml": ytt.YAMLTemplate}, wantIncomplete: true,
		},
		"a private library keeps its objects": {
			files: map[string]string{"p/a.yaml": "", "lib/_ytt_lib/app/b.yaml": ""},
			want:  map[string]ytt.Mark{"p/a.yaml": ytt.YAMLTemplate, "lib/_ytt_lib/app/b.yaml": ""},
		},
		"no template": {files: map[string]string{"p/a.star": ""}, wantErr: "acme: no YAML template among p/a.star"},
		"misnamed overlay": {
			files:   map[string]string{"p/a.txt": "#@overlay/match by=x"},
			wantErr: "acme: p/a.txt holds an overlay, but its name does not end in .yaml; rename or remove it",
		},
		"schema without its annotation": {
			files:   map[string]string{"p/a.yaml": "", "schema.yaml": "A: 1"},
			wantErr: "acme: schema.yaml does not start with #@data/values-schema and ---",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := fileset.Set{}
			for file, text := range tc.files {
				files[file] = fileset.Bytes([]byte(text))
			}
			source, err := FromBundle("acme", files, "p/")
			if errorText(err) != tc.wantErr {
				t.Fatalf("error = %v, want %q", err, tc.wantErr)
			}
			if source == nil {
				if tc.want != nil {
					t.Fatal("got no pass")
				}
				return
			}
			got := map[string]ytt.Mark{}
			for _, file := range source.files {
				got[file.Name] = file.Mark
			}
			if !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
			if got := source.Incomplete(); !reflect.DeepEqual(got, tc.wantIncomplete) {
				t.Errorf("got %#v, want %#v", got, tc.wantIncomplete)
			}
		})
	}
}
