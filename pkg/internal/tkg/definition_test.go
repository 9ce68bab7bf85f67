package tkg

import (
	"slices"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

func TestReadDefinition(t *testing.T) {
	t.Parallel()
	const (
		head          = "kind: TemplateDefinition\nspec:\n  paths: "
		notDefinition = "dev.yaml is not a TemplateDefinition with spec.paths"
	)
	tests := []struct {
		name, text string
		want       []namedPath
		wantErr    string
	}{
		{"paths and marks", head + "[{path: ./providers/ytt/}, {path: bom, filemark: Text-Plain}]",
			[]namedPath{{Path: "providers/ytt"}, {Path: "bom", Mark: ytt.TextPlain}}, ""},
		{"another kind", "kind: Cluster\nspec: {paths: []}", nil, notDefinition},
		{"no spec", "kind: TemplateDefinition", nil, notDefinition},
		{"paths that are no list", head + "bom", nil, notDefinition},
		{"path outside the folder", head + "[{path: a/../../b}]", nil, `dev.yaml:3: the path "a/../../b" is not inside the TKG folder`},
		{"absolute path", head + "[{path: /b}]", nil, `dev.yaml:3: the path "/b" is not inside the TKG folder`},
		{"no path", head + "[{filemark: data}]", nil, `dev.yaml:3: the path "" is not inside the TKG folder`},
		{"unknown mark", head + "[{path: bom, filemark: binary}]", nil, `dev.yaml:3: unknown filemark "binary"`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			got, err := readDefinition("dev.yaml", fileset.Bytes([]byte(test.text)))
			if !slices.Equal(got, test.want) || errorText(err) != test.wantErr {
				t.Errorf("got %v, %v; want %v, %q", got, err, test.want, test.wantErr)
			}
		})
	}
}
