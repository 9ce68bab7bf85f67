// Package compat_test fails when lcm breaks what a release promised: its Go API, its commands and flags, the keys
// of its JSON, and the formats that it stored. It needs only Go.
//
// `make compat` rewrites testdata/released for a new release. Nothing rewrites the rest of testdata: users still
// have such files, so a new version of a format gets a new example beside the old one.
package compat_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

var update = flag.Bool("update", false, "write testdata/released from the present code")

// released holds what the last release offered.
const released = "testdata/released"

func TestMain(m *testing.M) { harness.Main(m) }

// checkList fails for each line of a stored list that is not among the present ones. Additions pass.
func checkList(t *testing.T, name string, present []string) {
	t.Helper()
	file := filepath.Join(released, name)
	if *update {
		lines := slices.Compact(slices.Sorted(slices.Values(present)))
		harness.Check(t, os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	}
	stored := strings.TrimSpace(string(harness.Must(os.ReadFile(file))(t)))
	for line := range strings.SplitSeq(stored, "\n") {
		if !slices.Contains(present, line) {
			t.Errorf("released, and now gone: %s", line)
		}
	}
}
