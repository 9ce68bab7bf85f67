//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

var wholeCorpus = flag.String("whole-corpus", "", "make TestMakeCorpus build every release, into this new `folder` (an absolute path)")

// A listedRelease is an entry of test/corpus/releases.yaml.
type listedRelease struct {
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	URL        string   `json:"url"`
	Files      []string `json:"files"`
	SharedCRDs bool     `json:"sharedCRDs"`
	Folder     string   `json:"folder"`
}

func (r listedRelease) String() string { return r.Name + "/" + r.Version }

// dir returns the release's folder within the corpus.
func (r listedRelease) dir() string {
	return cmp.Or(r.Folder, "providers") + "/" + r.String()
}

func listedReleases(t testing.TB) []listedRelease {
	var listed []listedRelease
	harness.Check(t, yaml.UnmarshalStrict([]byte(read(t, "../corpus/releases.yaml")), &listed))
	return listed
}

// sample returns the releases with shared CRDs, and two with templates: one is a part of Cluster API's
// release, and the other has every kind of row.
func sample(t testing.TB) []listedRelease {
	return slices.DeleteFunc(listedReleases(t), func(r listedRelease) bool {
		return !r.SharedCRDs && r.Folder == "" && r.String() != "infrastructure-docker/v1.14.0" && r.Name != "infrastructure-azure"
	})
}

// filesIn returns the content of the files under a folder, by their relative paths. A missing folder has none.
func filesIn(t testing.TB, dir string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = read(t, filepath.Join(dir, name))
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		harness.Check(t, err)
	}
	return files
}

// corpusMaker returns a user who has the program of `make corpus`, and whose mirror of github.com serves the corpus.
func corpusMaker(t *testing.T) (user *harness.User, program string) {
	needTools(t, "clusterctl", "kubectl", "kube-apiserver", "etcd")
	server, user := harness.StartReleaseServer(t, ""), harness.NewUser(t)
	for _, r := range listedReleases(t) {
		match := releaseURL.FindStringSubmatch(r.URL)
		server.Publish(match[1]+"/"+match[2], filesIn(t, corpus(t, r.dir())))
	}
	user.Write("config/config.yaml", server.Mirror())
	// Building takes the real environment, for Go's caches.
	builder := &harness.User{T: t, Dir: "../corpus", Env: append(os.Environ(), "GOPROXY=off")}
	builder.Run("go", "build", "-o", user.Path("corpus"), ".")
	return user, user.Path("corpus")
}

func writeList(user *harness.User, listed []listedRelease) string {
	return user.Write("releases.yaml", string(harness.Must(yaml.Marshal(listed))(user.T)))
}

// TestMakeCorpus builds a corpus from a mirror of the one at hand, and wants the same files.
func TestMakeCorpus(t *testing.T) {
	t.Parallel()
	user, program := corpusMaker(t)
	listed, built := sample(t), cmp.Or(*wholeCorpus, user.Path("built"))
	if *wholeCorpus != "" {
		listed = listedReleases(t)
	}
	// A variable of the caller's must not take the place of a value.
	user.With("AZURE_LOCATION=elsewhere").Run(program, "-releases", writeList(user, listed), built)

	dirs, table := []string{"values"}, strings.SplitAfter(read(t, corpus(t, "expected.tsv")), "\n")
	wantTable := table[0]
	for _, r := range listed {
		dirs = append(dirs, r.dir(), "expected/"+r.String())
		for _, line := range table {
			if strings.HasPrefix(line, r.Name+"\t"+r.Version+"\t") {
				wantTable += line
			}
		}
	}
	harness.Contains(t, wantTable, "\texact\taccepts", "\tsubset\taccepts", "\trejects")
	want := map[string]string{"expected.tsv": wantTable}
	for name, content := range filesIn(t, "../corpus/plans") {
		want["plans/"+name] = content
	}
	for _, dir := range dirs {
		for name, content := range filesIn(t, corpus(t, dir)) {
			want[dir+"/"+name] = content
		}
	}
	if diff := gocmp.Diff(want, filesIn(t, built)); diff != "" {
		t.Errorf("(-corpus +built):\n%.10000s", diff)
	}
}

func TestMakeCorpusLeavesNoPart(t *testing.T) {
	t.Parallel()
	user, program := corpusMaker(t)
	wantNothingLeft := func(t *testing.T) {
		t.Helper()
		left := harness.Must(filepath.Glob(user.Path("built*")))(t)
		if len(left) > 0 {
			t.Errorf("the run left %v", left)
		}
	}
	first := sample(t)[0]
	for name, test := range map[string]struct {
		url, file, want string
	}{
		"missing release": {first.URL + "-gone", "metadata.yaml", "other/v1.0.0: lcm: exit status 1"},
		"missing file":    {first.URL, "gone*.yaml", "gone*.yaml: file does not exist"},
		"entry lacks url": {"", "metadata.yaml", "entry 2 needs"},
	} {
		t.Run(name, func(t *testing.T) {
			user := user.For(t)
			list := writeList(user, []listedRelease{first, {Name: "other", Version: "v1.0.0", URL: test.url, Files: []string{test.file}}})
			result := user.Try(program, "-releases", list, "built")
			if result.Code != 1 {
				t.Errorf("got exit %d, want 1", result.Code)
			}
			harness.Contains(t, result.Stderr, test.want)
			wantNothingLeft(t)
		})
	}
	t.Run("existing folder", func(t *testing.T) {
		user := user.For(t)
		user.Write("mine/expected.tsv", "kept")
		harness.Contains(t, user.Try(program, "-releases", writeList(user, sample(t)), "mine").Stderr, "exists; remove it first")
		harness.Contains(t, user.Read("mine/expected.tsv"), "kept")
	})
	t.Run("interrupt", func(t *testing.T) {
		var stderr bytes.Buffer
		cmd := user.Command(program, "-releases", writeList(user.For(t), sample(t)), "built")
		cmd.Stderr = &stderr
		background(t, cmd)
		eventually(t, func() error {
			if len(harness.Must(filepath.Glob(user.Path("built.partial-*/corpus/expected")))(t)) == 0 {
				return errors.New("no template is rendered yet")
			}
			return nil
		})
		// This is what a kill, which allows no cleanup, would leave.
		_, err := os.Stat(user.Path("built"))
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the folder appears before it is whole: %v", err)
		}
		harness.Check(t, cmd.Process.Signal(os.Interrupt))
		err = cmd.Wait()
		if err == nil {
			t.Error("the run reports success")
		}
		harness.Contains(t, stderr.String(), "the corpus was not built: interrupt")
		wantNothingLeft(t)
	})
}
