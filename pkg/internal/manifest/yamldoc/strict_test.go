package yamldoc

import (
	"reflect"
	"testing"
)

type settings struct {
	Name  string    `yaml:"name"`
	Count int       `yaml:"count"`
	Hosts []string  `yaml:"hosts"`
	Next  *settings `yaml:"next"`
}

func TestDecode(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		source  string
		want    settings
		wantErr string
	}{
		"empty file":            {},
		"any letter case":       {source: "NAME: a\nNext: {hosts: [b]}", want: settings{Name: "a", Next: &settings{Hosts: []string{"b"}}}},
		"merge key":             {source: "<<: {count: 2}", want: settings{Count: 2}},
		"misspelt field":        {source: "hostz: []", wantErr: `f.yaml:1: unknown field "hostz"; did you mean "hosts"?`},
		"every wrong shape":     {source: "hosts: a\nnext: []", wantErr: "f.yaml:1: hosts must be a list\nf.yaml:2: next must be a map"},
		"wrong item":            {source: "hosts: [[a]]", wantErr: "f.yaml:1: an item of hosts must be a single value"},
		"value is not repeated": {source: "\ncount: hunter2", wantErr: "f.yaml:2: cannot unmarshal !!str into int"},
		"second document": {
			source: "name: a\n---\nname: b", wantErr: "f.yaml:3: a second YAML document starts here; this file takes one",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var got settings
			root, err := One("f.yaml", []byte(tc.source))
			if err == nil {
				err = Decode("f.yaml", root, &got)
			}
			if errorText(err) != tc.wantErr {
				t.Fatalf("error = %v, want %q", err, tc.wantErr)
			}
			if err != nil {
				return
			}
			if !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
		})
	}
}
