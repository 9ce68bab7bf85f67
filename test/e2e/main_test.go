//go:build e2e

// Package e2e tests lcm on real providers, against real servers on loopback. Run it with `make e2e`.
package e2e

import (
	"encoding/csv"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// lacking skips a test for want of something, except in CI.
func lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(what)
	}
	t.Skip(what)
}

func needTools(t testing.TB, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			lacking(t, tool+" is not installed; `make e2e` installs it")
		}
	}
}

// corpusRoot prefers the folder in LCM_CORPUS, then the one that `make corpus` builds.
func corpusRoot() string {
	const built = "../../.corpus"
	chosen := os.Getenv("LCM_CORPUS")
	if chosen != "" {
		return chosen
	}
	_, err := os.Stat(built)
	if err == nil {
		return built
	}
	return "../../../shared/corpus"
}

// corpus returns a path in the corpus of real provider releases.
func corpus(t testing.TB, path ...string) string {
	t.Helper()
	root := harness.Must(filepath.Abs(corpusRoot()))(t)
	if _, err := os.Stat(filepath.Join(root, "expected.tsv")); err != nil {
		lacking(t, "the corpus of provider releases is missing; run `make corpus`, or set LCM_CORPUS")
	}
	return filepath.Join(append([]string{root}, path...)...)
}

// A release is a folder of the corpus.
type release struct{ name, version, dir string }

// releases returns the corpus's releases, each provider's newest last.
func releases(t testing.TB) []release {
	var all []release
	for _, dir := range harness.Must(filepath.Glob(corpus(t, "providers", "*", "*")))(t) {
		all = append(all, release{name: filepath.Base(filepath.Dir(dir)), version: filepath.Base(dir), dir: dir})
	}
	return all
}

// newestReleases returns each provider's newest release, by the provider's name.
func newestReleases(t testing.TB) map[string]release {
	newest := map[string]release{}
	for _, r := range releases(t) {
		newest[r.name] = r
	}
	return newest
}

// unreleasedVCD is a snapshot of a branch, so `make corpus` cannot build it.
const unreleasedVCD = "infrastructure-vcd/v1.4.0-main"

// hasRelease reports whether the corpus has NAME/VERSION.
func hasRelease(t testing.TB, name string) bool {
	_, err := os.Stat(corpus(t, "providers", name))
	return err == nil
}

// corpusBOM returns a BOM of each provider's newest release, or of the one chosen as NAME/VERSION.
func corpusBOM(t testing.TB, source func(release) string, chosen ...string) string {
	entries := map[string]release{}
	var names []string
	for _, r := range releases(t) {
		if current := entries[r.name]; !slices.Contains(chosen, current.name+"/"+current.version) {
			entries[r.name] = r
		}
		names = append(names, r.name)
	}
	bom := "apiVersion: lcm/v1\nkind: BOM\nmetadata: {name: corpus}\nspec:\n  providers:\n"
	for _, name := range slices.Compact(names) {
		bom += fmt.Sprintf("  - {name: %s, version: %s, source: %q}\n", name, entries[name].version, source(entries[name]))
	}
	return bom
}

func fromFolder(r release) string { return r.dir }

// A row of expected.tsv describes one template.
type row struct {
	provider, version, plan string
	exact, accepted         bool
}

func rows(t testing.TB) []row {
	reader := csv.NewReader(strings.NewReader(read(t, corpus(t, "expected.tsv"))))
	reader.Comma = '\t'
	var all []row
	for _, fields := range harness.Must(reader.ReadAll())(t)[1:] {
		all = append(all, row{
			provider: fields[0], version: fields[1], plan: fields[2], exact: fields[3] == "exact", accepted: fields[4] == "accepts",
		})
	}
	return all
}

func (r row) release() string { return r.provider + "/" + r.version }
func (r row) String() string  { return r.release() + "/" + r.plan }

// args returns the call that the corpus's expected output belongs to.
func (r row) args(t testing.TB, more ...string) []string {
	return append([]string{"cluster", "generate", "demo", "-i", r.provider + ":" + r.version, "-p", r.plan,
		"-f", corpus(t, "values", r.provider+".yaml"),
		"--kubernetes-version", "v1.33.1", "--control-plane-machine-count", "3", "--worker-machine-count", "2"}, more...)
}

// bom writes a BOM with the row's release, and returns its path.
func (r row) bom(user *harness.User, source func(release) string) string {
	return user.Write(strings.ReplaceAll(r.String(), "/", "_")+".yaml", corpusBOM(user.T, source, r.release()))
}

func read(t testing.TB, file string) string { return string(harness.Must(os.ReadFile(file))(t)) }

func freeAddress(t testing.TB) string {
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	return listener.Addr().String()
}

// eventually waits for check to return nil.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// background starts a server that ends with the test.
func background(t testing.TB, cmd *exec.Cmd) {
	harness.Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

// dockerRegistry starts the real registry with more REGISTRY_ settings, and returns its address.
func dockerRegistry(t testing.TB, env ...string) string {
	needTools(t, "docker-registry")
	user, address := harness.NewUser(t).With(env...), freeAddress(t)
	config := user.Write("config.yml",
		fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q}\n", user.Path("data"), address))
	background(t, user.Command("docker-registry", "serve", config))
	eventually(t, func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	})
	return address
}
