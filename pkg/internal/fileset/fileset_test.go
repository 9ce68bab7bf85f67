package fileset

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// failed checks that err holds the text want, or is nil for "", and reports whether there was an error.
func failed(t *testing.T, err error, want string) bool {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
	return err != nil
}

func TestClean(t *testing.T) {
	t.Parallel()
	// want is "" for a path that is refused.
	for name, test := range map[string]struct{ path, want string }{
		"plain":           {"a/b.yaml", "a/b.yaml"},
		"redundant parts": {"./a//c/../b/", "a/b"},
		"dots in a name":  {"..a", "..a"},
		"empty":           {"", "."},
		"a parent":        {"a/../../b", ""},
		"absolute":        {"/a", ""},
		"a drive":         {"./c:a", ""},
		"a backslash":     {`a\b`, ""},
		"a newline":       {"a\nb", ""},
		"not UTF-8":       {"a\xff", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := Clean(test.path)
			if got != test.want || (err != nil) != (test.want == "") {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestDecodeSource(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ data, want, wantErr string }{
		"CRLF, but not CR":      {data: "a\r\nb\rc", want: "a\nb\rc"},
		"joined files":          {data: "\ufeffa\r\n\ufeffb", want: "a\nb"},
		"a mark within a line":  {data: "a\ufeffb", want: "a\ufeffb"},
		"UTF-16, little-endian": {data: "\xff\xfe\xe9\x00", want: "é"},
		"UTF-16, big-endian":    {data: "\xfe\xff\x00\xe9", want: "é"},
		"empty":                 {},
		"Latin-1":               {data: "caf\xe9", wantErr: "a.yaml: not UTF-8 text"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := DecodeSource("a.yaml", []byte(test.data))
			if !failed(t, err, test.wantErr) && string(got) != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

// texts maps paths to the content of files.
type texts map[string]string

func (files texts) set() Set {
	set := Set{}
	for name, text := range files {
		set[name] = Bytes([]byte(text))
	}
	return set
}

func readFolder(dir string) (texts, error) {
	set, err := FromFolder(dir)
	if err != nil {
		return nil, err
	}
	files := texts{}
	for name, file := range set {
		data, err := file.Read()
		if err != nil {
			return nil, err
		}
		files[name] = string(data)
	}
	return files, nil
}

func TestFromFolder(t *testing.T) {
	t.Parallel()
	files := texts{"in/d/a": "1", "in/.git/b": "2", "in/d/.c": "3", "out": "4"}
	for name, test := range map[string]struct {
		folder, linkTo string
		want           texts
		wantErr        string
	}{
		"hidden files are left out": {folder: "in", want: texts{"d/a": "1"}},
		"a link to a file":          {folder: "in", linkTo: "d/a", want: texts{"d/a": "1", "link": "1"}},
		"a link to a folder":        {folder: "in", linkTo: "d", want: texts{"d/a": "1", "link/a": "1"}},
		"a link to the outside":     {folder: "in", linkTo: "../out", wantErr: "link is a link to a place outside"},
		"a broken link":             {folder: "in", linkTo: "gone", wantErr: "link is a broken link"},
		"a file":                    {folder: "out", wantErr: "is a file; a bundle is a folder"},
		"a missing folder":          {folder: "gone", wantErr: "file does not exist"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := files.set().WriteTo(t.Context(), dir); err != nil {
				t.Fatal(err)
			}
			if test.linkTo != "" {
				if err := os.Symlink(filepath.FromSlash(test.linkTo), filepath.Join(dir, "in", "link")); err != nil {
					t.Skipf("cannot make a link: %v", err)
				}
			}
			got, err := readFolder(filepath.Join(dir, test.folder))
			if !failed(t, err, test.wantErr) && !maps.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestWriteTo(t *testing.T) {
	t.Parallel()
	files := texts{"a": "1", "d/b": "2"}
	broken := files.set().Over(Set{"z": {Read: func() ([]byte, error) { return nil, errors.New("unreadable") }}})
	// A nil before or want stands for a folder that does not exist.
	for name, test := range map[string]struct {
		before  texts
		set     Set
		want    texts
		wantErr string
	}{
		"a new folder":                   {nil, files.set(), files, ""},
		"an empty folder":                {texts{}, files.set(), files, ""},
		"the same files":                 {files, files.set(), files, ""},
		"other files":                    {texts{"a": "0"}, files.set(), texts{"a": "0"}, "is not empty"},
		"a failure removes a new folder": {nil, broken, nil, "unreadable"},
		"a failure keeps an empty one":   {texts{}, broken, texts{}, "unreadable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(t.TempDir(), "out")
			if test.before != nil {
				if err := errors.Join(os.Mkdir(dir, 0o755), test.before.set().write(t.Context(), dir)); err != nil {
					t.Fatal(err)
				}
			}
			failed(t, test.set.WriteTo(t.Context(), dir), test.wantErr)
			got, err := readFolder(dir)
			if !maps.Equal(got, test.want) || errors.Is(err, os.ErrNotExist) != (test.want == nil) {
				t.Errorf("got %v, %v; want %v", got, err, test.want)
			}
		})
	}
}
