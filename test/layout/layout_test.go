// Package layout_test keeps docs/architecture.md true.
package layout_test

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const internal = "github.com/capi-lcm/lcm/pkg/internal/"

// dependencies maps each internal package to all that it imports, directly or not.
func dependencies(t *testing.T) map[string][]string {
	// go test caches a result until a file that the test itself has looked at changes.
	err := filepath.WalkDir("../../pkg", func(_ string, _ fs.DirEntry, err error) error { return err })
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, internal+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	found := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), internal, "")) {
		fields := strings.Fields(line)
		found[fields[0]] = fields[1:]
	}
	return found
}

func TestArchitecture(t *testing.T) {
	packages := dependencies(t)
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "## The packages in")
	var named []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|").FindAllStringSubmatch(table, -1) {
		named = append(named, row[1])
	}
	slices.Sort(named)
	if present := slices.Sorted(maps.Keys(packages)); !slices.Equal(named, present) {
		t.Errorf("the page names the packages\n%v\nand there are\n%v", named, present)
	}
	for _, rule := range []struct{ importers, forbidden string }{
		{"^(validate|cluster|resolve|fetch)", "^render$"},
		{"", "^tkg$"},
		{"^(generate|render|validate|contract|diff)", "^cluster/"},
		{"", "^cluster/kubetest$"},
	} {
		importers, forbidden := regexp.MustCompile(rule.importers), regexp.MustCompile(rule.forbidden)
		for name, imported := range packages {
			if i := slices.IndexFunc(imported, forbidden.MatchString); i >= 0 && importers.MatchString(name) {
				t.Errorf("%s imports %s", name, imported[i])
			}
		}
	}
}

// TestOnlyTheProgramTunesItsProcess keeps the heap of a program that imports lcm's packages as it is.
func TestOnlyTheProgramTunesItsProcess(t *testing.T) {
	const module = "github.com/capi-lcm/lcm/"
	for name, want := range map[string]bool{"cmd/lcm": true, "test/internal/harness": true, "pkg/cli": false, "pkg/lcmtest": false} {
		out, err := exec.Command("go", "list", "-deps", module+name).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, tuning := range []string{module + "pkg/startup", internal + "ballast"} {
			if got := slices.Contains(strings.Fields(string(out)), tuning); got != want {
				t.Errorf("%s imports %s: got %t, want %t", name, tuning, got, want)
			}
		}
	}
}
