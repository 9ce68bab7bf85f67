package edit

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/bom"
)

const header = "apiVersion: lcm/v1\nkind: BOM\nspec:\n"

// failed checks that err holds the text want, or is nil for "", and reports whether there was an error.
func failed(t *testing.T, err error, want string) bool {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
	return err != nil
}

func TestEdits(t *testing.T) {
	t.Parallel()
	const (
		list = "  providers:\n"
		a    = "    - name: addon-a\n      version: v1.0.0\n      source: a\n"
		b    = "    - name: addon-b\n      version: v1.0.0\n      source: b\n"
	)
	put := func(name, version string) func(*File) {
		return func(f *File) { f.Put(bom.Entry{Name: "addon-" + name, Version: version, Source: name}) }
	}
	remove := func(name string) func(*File) { return func(f *File) { f.Remove(name) } }
	unexclude := func(f *File) { f.Unexclude("addon-a") }
	for name, test := range map[string]struct {
		spec string
		edit func(*File)
		want string
	}{
		"put makes the list":            {"", put("a", "v1.0.0"), list + a},
		"put adds last":                 {list + b, put("a", "v1.0.0"), list + b + a},
		"put drops an old base":         {list + a + "      base: {source: old}\n", put("a", "v1.0.0"), list + a},
		"blank lines stay":              {list + a + "\n    # b\n" + b, put("a", "v1.0.0"), list + a + "\n    # b\n" + b},
		"remove takes its comment":      {list + "    # a\n" + a + b, remove("addon-a"), list + b},
		"remove of an absent name":      {list + a, remove("addon-b"), list + a},
		"exclude makes the list":        {"", func(f *File) { f.Exclude("addon-a") }, "  exclude:\n    - addon-a\n"},
		"unexclude keeps the others":    {"  exclude: [addon-a, addon-b]\n", unexclude, "  exclude: [addon-b]\n"},
		"unexclude drops an empty list": {"  exclude: [addon-a]\n" + list + b, unexclude, list + b},
		"set include":                   {"  include: [a, b]\n", func(f *File) { f.SetInclude(1, "c") }, "  include: [a, c]\n"},
		"put keeps quotes and comments, and a compact list": {
			list + "  - name: addon-a\n    version: \"v1.0.0\" # why\n    source: a\n", put("a", "v2.0.0"),
			list + "  - name: addon-a\n    version: \"v2.0.0\" # why\n    source: a\n",
		},
		"a changed anchor moves to its alias": {
			list + "    - {name: addon-a, version: &v v1.0.0, source: a}\n    - {name: addon-b, version: *v, source: b}\n",
			put("a", "v2.0.0"),
			list + "    - {name: addon-a, version: v2.0.0, source: a}\n    - {name: addon-b, version: &v v1.0.0, source: b}\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, err := Parse("bom.yaml", []byte(header+test.spec))
			if err != nil {
				t.Fatal(err)
			}
			test.edit(file)
			got, err := file.Bytes()
			if err != nil || string(got) != header+test.want {
				t.Errorf("got error %v and\n%s\nwant\n%s", err, got, header+test.want)
			}
		})
	}
}

// excludeAndSave edits a file, into which another program first writes meanwhile, unless that is empty.
func excludeAndSave(ctx context.Context, path, initial, meanwhile string) error {
	file, err := Open(ctx, path, initial)
	if err != nil {
		return err
	}
	defer file.Close()
	file.Exclude("addon-a")
	data, err := file.Bytes()
	if err != nil {
		return err
	}
	if meanwhile != "" {
		if err := os.WriteFile(path, []byte(meanwhile), 0o644); err != nil {
			return err
		}
	}
	return file.Save(data)
}

func TestOpenAndSave(t *testing.T) {
	t.Parallel()
	const edited = header + "  exclude:\n    - addon-a\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, test := range map[string]struct{ stored, initial, meanwhile, want, wantErr string }{
		"a new file": {initial: header, want: edited},
		"a stored file wins over the initial text": {stored: header, initial: "kind: Other\n", want: edited},
		"CRLF stays": {stored: crlf(header), want: crlf(edited)},
		"JSON stays": {
			stored: `{"apiVersion": "lcm/v1", "kind": "BOM", "spec": {"values": {"A": 1.30, "B": true, "C": "true"}}}`,
			want: `{
  "apiVersion": "lcm/v1",
  "kind": "BOM",
  "spec": {
    "values": {
      "A": 1.30,
      "B": true,
      "C": "true"
    },
    "exclude": [
      "addon-a"
    ]
  }
}
`,
		},
		"a missing file":    {wantErr: "BOM: open "},
		"an unknown field":  {stored: header + "  bogus: 1\n", want: header + "  bogus: 1\n", wantErr: "bogus"},
		"changed meanwhile": {stored: header, meanwhile: "theirs", want: "theirs", wantErr: "changed during the edit"},
		"created meanwhile": {initial: header, meanwhile: "theirs", want: "theirs", wantErr: "changed during the edit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "bom.yaml")
			if test.stored != "" {
				if err := os.WriteFile(path, []byte(test.stored), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			failed(t, excludeAndSave(t.Context(), path, test.initial, test.meanwhile), test.wantErr)
			got, _ := os.ReadFile(path) // a missing file reads as empty
			if string(got) != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestWithPins(t *testing.T) {
	t.Parallel()
	const remote = "oci://acme.example/a:v1"
	base := func(source, digest string) bom.Entry {
		return bom.Entry{Base: &bom.Base{Source: source, Digest: digest}}
	}
	for name, test := range map[string]struct{ written, pinned, want bom.Entry }{
		"paths stay as written": {
			bom.Entry{Source: "./a", PublicKey: "./key"}, bom.Entry{Source: "/dir/a", PublicKey: "/dir/key"},
			bom.Entry{Source: "./a", PublicKey: "./key"},
		},
		"a remote source is replaced": {
			bom.Entry{Source: remote + "@sha256:old"}, bom.Entry{Source: remote, Digest: "new"}, bom.Entry{Source: remote, Digest: "new"},
		},
		"a base's pin is added":   {bom.Entry{}, base("", "new"), base("", "new")},
		"a base's pin is moved":   {base("", "old"), base("", "new"), base("", "new")},
		"a remote base is pinned": {base(remote, ""), base(remote, "new"), base(remote, "new")},
		"a local base stays":      {base("./base", ""), base("/dir/base", ""), base("./base", "")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := withPins(test.written, test.pinned); !reflect.DeepEqual(got, test.want) {
				t.Errorf("got %+v on %+v, want %+v on %+v", got, got.Base, test.want, test.want.Base)
			}
		})
	}
}
