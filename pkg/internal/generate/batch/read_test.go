package batch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	t.Parallel()
	const object = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	const (
		sops  = "sops: {mac: 'ENC[a]'}\n"
		whole = "SOPS has encrypted the kind or the name too, so Flux cannot apply the file (stdin)"
	)
	tests := []struct {
		name, stdin      string
		objects          int
		finding, wantErr string
	}{
		{name: "two documents", stdin: object + "---\n" + object, objects: 2},
		{name: "repeated key", stdin: object + "kind: Secret\n", objects: 1, finding: `duplicate key "kind"; is a --- missing? (stdin:4)`},
		{name: "only comments", stdin: "# nothing\n---\n"},
		{name: "a kustomization", stdin: "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}"},
		{
			name: "encrypted data", stdin: object + sops, objects: 1,
			finding: "the file is encrypted with SOPS, so it was not checked (stdin)",
		},
		{name: "encrypted kind", stdin: "apiVersion: ENC[a/b/c]\nkind: ENC[a]\n" + sops, finding: whole},
		{name: "encrypted name", stdin: "apiVersion: v1\nkind: Secret\nmetadata: {name: 'ENC[a]'}\n" + sops, finding: whole},
		{name: "encrypted as binary", stdin: "data: ENC[a]\n" + sops, finding: whole},
		{name: "no object", stdin: "a: b", wantErr: "stdin:1: not a Kubernetes object: want a map with apiVersion and kind"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			read, err := Read(t.Context(), []string{"-"}, nil, strings.NewReader(test.stdin))
			if err != nil {
				read = new(Reader)
			}
			var lines []string
			for _, finding := range slices.Concat(read.Gaps, read.Findings) {
				lines = append(lines, finding.String())
			}
			if read.Count != test.objects || strings.Join(lines, "\n") != test.finding || fmt.Sprint(err) != cmp.Or(test.wantErr, "<nil>") {
				t.Errorf("got %d objects, %q, %v; want %d, %q, %q", read.Count, lines, err, test.objects, test.finding, test.wantErr)
			}
		})
	}
	t.Run("missing file", func(t *testing.T) {
		t.Parallel()
		_, err := Read(t.Context(), []string{filepath.Join(t.TempDir(), "absent.yaml")}, nil, nil)
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v, want fs.ErrNotExist", err)
		}
	})
}
