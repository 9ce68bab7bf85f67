package compat_test

import (
	"bytes"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

const module = "github.com/capi-lcm/lcm/"

// exported lists the packages that other modules may import.
var exported = []string{"bom", "pkg/bom", "pkg/bundle", "pkg/cli", "pkg/lcm", "pkg/lcmtest", "providers"}

func TestAPI(t *testing.T) {
	t.Parallel()
	present := loadExported(t)
	for _, dir := range exported {
		file := filepath.Join(released, "api", strings.ReplaceAll(dir, "/", "-")+".export")
		if *update {
			writeExportData(t, file, present[module+dir])
		}
		data := bytes.NewReader(harness.Must(os.ReadFile(file))(t))
		old := readExportData(t, data, module+dir)
		for _, change := range apidiff.Changes(old, present[module+dir]).Changes {
			if !change.Compatible {
				t.Errorf("%s: %s", dir, change.Message)
			}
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
