package batch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

func TestListFiles(t *testing.T) {
	t.Parallel()
	const (
		top, below = "kustomization.yaml", "ns/kustomization.yaml"
		everything = "a.yaml b.yaml ns/c.yaml"
	)
	type files = map[string]string
	for name, test := range map[string]struct {
		// files come beside those of everything. Content that starts with -> makes a link.
		files        files
		applied, gap string
	}{
		"no kustomization":  {files: files{".fleet-index": "a", ".git/a.yaml": ""}, applied: everything},
		"one below":         {files: files{below: "resources: []"}, applied: "a.yaml b.yaml"},
		"a folder":          {files: files{top: "resources: [./a.yaml, ns/]", below: "resources: [c.yaml]"}, applied: "a.yaml ns/c.yaml"},
		"a folder left out": {files: files{top: "resources: [a.yaml]", below: "resources: [c.yaml]"}, applied: "a.yaml"},
		"bases": {
			files: files{top: "bases: [ns]", "ns/Kustomization": "resources: [c.yaml, ../b.yaml]"}, applied: "b.yaml ns/c.yaml",
		},
		"as Windows saves": {
			files: files{"kustomization.yml": "\ufeff# a\r\n---\r\nresources:\r\n- a.yaml # b\r\n#- b.yaml\r\n"}, applied: "a.yaml",
		},
		"JSON":            {files: files{top: "{\n\t\"Resources\": [\"a.yaml\"]\n}"}, applied: "a.yaml"},
		"an empty list":   {files: files{top: "resources:\n"}},
		"any listed name": {files: files{top: "resources: [.d.yaml, e.txt]", ".d.yaml": "", "e.txt": ""}, applied: ".d.yaml e.txt"},
		"out and back":    {files: files{top: "resources: [../root/a.yaml]"}, applied: "a.yaml"},
		"a linked folder": {files: files{top: "resources: [link]", "link": "->ns", below: "resources: [c.yaml]"}, applied: "ns/c.yaml"},
		"a link outside": {
			files: files{top: "resources: [link]", "link": "->.."}, gap: `note "link" was not followed, since it is outside`,
		},
		"a path outside":   {files: files{top: "resources: [../a.yaml]"}, gap: `note "../a.yaml" was not followed, since it is outside`},
		"an absolute path": {files: files{top: "resources: [/a.yaml]"}, gap: `note "/a.yaml" was not followed, since it is outside`},
		"a URL":            {files: files{top: "resources: ['https://t@a.invalid']"}, gap: `note "https://a.invalid" was not followed`},
		"a repository":     {files: files{top: "resources: ['git@a.invalid:b']"}, gap: `note "git@a.invalid:b" was not followed`},
		"other fields":     {files: files{top: "namespace: a"}, gap: "note the objects were checked as they are written"},
		"a missing file":   {files: files{top: "resources: [d.yaml]"}, gap: `error "d.yaml" is listed, and does not exist`},
		"a repeated file":  {files{top: "resources: [a.yaml, ./a.yaml]"}, "a.yaml", `error "./a.yaml" is listed twice`},
		"a plain folder":   {files{top: "resources: [ns]"}, "ns/c.yaml", `error "ns" is listed, and is a folder without`},
		"a cycle": {
			files{top: "resources: [ns]", below: "resources: [.., c.yaml]"}, "ns/c.yaml", `error ".." is listed, and leads back`,
		},
		"a cycle of links": {files: files{top: "resources: [link]", "link": "->."}, gap: `error "link" is listed, and leads back`},
		"no YAML":          {files{top: "resources: ["}, everything, "error the kustomization cannot be read"},
		"no list":          {files{top: "resources: a.yaml"}, everything, "error the kustomization cannot be read"},
		"two lists":        {files{top: "resources: [a.yaml]\nresources: []"}, everything, "error the kustomization cannot be read"},
		"two files":        {files{top: "", "Kustomization": ""}, everything, "error the kustomization cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := filepath.Join(t.TempDir(), "root")
			paths := func(names string) (all []string) {
				for name := range strings.FieldsSeq(names) {
					all = append(all, filepath.Join(root, name))
				}
				return all
			}
			for _, path := range paths(everything) {
				putFile(t, path, "")
			}
			for name, content := range test.files {
				putFile(t, filepath.Join(root, name), content)
			}
			got, err := listFiles([]string{root})
			applied := paths(test.applied)
			unlisted := slices.DeleteFunc(paths(everything), func(path string) bool { return slices.Contains(applied, path) })
			if slices.Sort(got.applied); err != nil || !slices.Equal(got.applied, applied) || !slices.Equal(got.unlisted, unlisted) {
				t.Errorf("got %q and %q, %v; want %q and %q", got.applied, got.unlisted, err, applied, unlisted)
			}
			isWanted := func(gap validate.Finding) bool { return strings.HasPrefix(gap.Level+" "+gap.Message, test.gap) }
			if len(got.gaps) != min(len(test.gap), 1) || test.gap != "" && !isWanted(got.gaps[0]) {
				t.Errorf("got %v, want %q", got.gaps, test.gap)
			}
		})
	}
}

func putFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	var err error
	if target, isLink := strings.CutPrefix(content, "->"); isLink {
		err = os.Symlink(target, path)
	} else {
		err = os.WriteFile(path, []byte(content), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
