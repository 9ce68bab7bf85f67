package ytt

import (
	"reflect"
	"strings"
	"testing"
)

func TestRunRender(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		template, values string
		want             []string
		// wantErr is a part of the message.
		wantErr string
	}{
		"empty documents are dropped": {template: "a: #@ 1 + 1\n---\n---\nb: x\n", want: []string{`{"a":2}`, `{"b":"x"}`}},
		"keys become text":            {template: "1: [{true: a}]\n", want: []string{`{"1":[{"true":"a"}]}`}},
		"values": {
			template: "#@ load(\"@ytt:data\", \"data\")\n---\na: #@ data.values.A\n", values: "A: x", want: []string{`{"a":"x"}`},
		},
		"refusal": {
			template: "#@ load(\"@ytt:assert\", \"assert\")\n---\na: #@ assert.fail(\"no zone\")\n", wantErr: "no zone (t.yaml:3)",
		},
		"undefined name": {template: "a: #@ zone\n", wantErr: "undefined: zone"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := Job{Files: []File{{Name: "t.yaml", Data: []byte(tc.template), Mark: YAMLTemplate}}}
			if tc.values != "" {
				job.Values = []byte(tc.values)
			}
			result, err := new(Runner).Run(t.Context(), job)
			if (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
				t.Fatalf("error = %v, want %q", err, tc.wantErr)
			}
			var got []string
			for _, document := range result.Documents {
				got = append(got, string(document.JSON))
			}
			if !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
		})
	}
}

func TestRunParse(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		file   string
		mark   Mark
		source string
		// want is the place with which the error starts, or "" for none.
		want string
	}{
		"templates are not run": {"t.yaml", YAMLTemplate, "a: #@ 1 // 0\n", ""},
		"line of the template":  {"t.yaml", YAMLTemplate, "a: 1\nb: #@ 1 +* 2\n", "t.yaml:2:"},
		"bad YAML":              {"t.yaml", YAMLTemplate, "a: [\n", "t.yaml:"},
		"YAML library":          {"l.yml", Library, "a: #@ 1 +* 2\n", "l.yml:1:"},
		"Starlark":              {"l.star", Library, "a = 1\nb = * 2\n", "l.star:2:"},
		"data is not parsed":    {"d.yaml", Data, "a: [\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := Job{Operation: Parse, Files: []File{{Name: tc.file, Data: []byte(tc.source), Mark: tc.mark}}}
			_, err := new(Runner).Run(t.Context(), job)
			if (err != nil) != (tc.want != "") || err != nil && !strings.HasPrefix(err.Error(), tc.want) {
				t.Errorf("error = %v, want one at %q", err, tc.want)
			}
		})
	}
}
