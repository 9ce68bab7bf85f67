package compat_test

import (
	"bytes"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

const module = "github.com/capi-lcm/lcm/"

// exported lists the packages that other modules may import.
var exported = []string{"bom", "pkg/bom", "pkg/bundle", "pkg/cli", "pkg/lcm", "pkg/lcmtest", "pkg/startup", "providers"}

// unreleased lists those of them that the last release lacked, so that there is nothing to compare them with.
var unreleased = []string{"pkg/startup"}

// deliberateBreaks lists the incompatible changes since the last release, in apidiff's words. CHANGELOG.md has the upgrade step of each.
var deliberateBreaks = []string{
	"pkg/lcm: ScaleOptions: old is comparable, new is not",
}

func TestAPI(t *testing.T) {
	t.Parallel()
	present := loadExported(t)
	var breaks []string
	for _, dir := range exported {
		file := filepath.Join(released, "api", strings.ReplaceAll(dir, "/", "-")+".export")
		if *update {
			writeExportData(t, file, present[module+dir])
		}
		if slices.Contains(unreleased, dir) {
			if _, err := os.Stat(file); err == nil {
				t.Errorf("%s is released; take it out of unreleased", dir)
			}
			continue
		}
		data := bytes.NewReader(harness.Must(os.ReadFile(file))(t))
		old := readExportData(t, data, module+dir)
		for _, change := range apidiff.Changes(old, present[module+dir]).Changes {
			if !change.Compatible {
				breaks = append(breaks, dir+": "+change.Message)
			}
		}
	}
	for _, found := range breaks {
		if !slices.Contains(deliberateBreaks, found) {
			t.Error(found)
		}
	}
	// A line that outlived its release would excuse the same break a second time.
	for _, listed := range deliberateBreaks {
		if !slices.Contains(breaks, listed) {
			t.Errorf("this is no break of the last release; take it out of deliberateBreaks: %s", listed)
		}
	}
}

// loadExported returns the packages by path. It reads the compiler's export data, which the build cache holds,
// since checking the types of Kubernetes' source would take a minute.
func loadExported(t *testing.T) map[string]*types.Package {
	var paths []string
	for _, dir := range exported {
		paths = append(paths, module+dir)
	}
	config := &packages.Config{
		Context: t.Context(),
		Mode:    packages.NeedName | packages.NeedFiles | packages.NeedExportFile,
		Env:     append(os.Environ(), "GOPROXY=off"),
	}
	loaded := map[string]*types.Package{}
	for _, pkg := range harness.Must(packages.Load(config, paths...))(t) {
		if len(pkg.Errors) > 0 {
			t.Fatalf("%s: %v", pkg.PkgPath, pkg.Errors)
		}
		// `go test` repeats a cached pass unless the binary or a file that the test looked at has changed,
		// and the linker leaves a function that nothing calls out of the binary.
		for _, file := range pkg.GoFiles {
			harness.Must(os.Stat(file))(t)
		}
		archive := bytes.NewReader(harness.Must(os.ReadFile(pkg.ExportFile))(t))
		data := harness.Must(gcexportdata.NewReader(archive))(t)
		loaded[pkg.PkgPath] = readExportData(t, data, pkg.PkgPath)
	}
	return loaded
}

func readExportData(t *testing.T, data io.Reader, path string) *types.Package {
	return harness.Must(gcexportdata.Read(data, token.NewFileSet(), map[string]*types.Package{}, path))(t)
}

func writeExportData(t *testing.T, file string, pkg *types.Package) {
	var data bytes.Buffer
	// An empty file set leaves out positions, which would hold the paths of the machine that wrote them.
	harness.Check(t, gcexportdata.Write(&data, token.NewFileSet(), pkg))
	harness.Check(t, os.WriteFile(file, data.Bytes(), 0o644))
}
