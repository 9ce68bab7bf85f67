package lcmtest_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/pkg/lcmtest"
)

// A recorder notes errors instead of failing the test.
type recorder struct {
	testing.TB
	errors string
}

func (r *recorder) Errorf(format string, args ...any) { r.errors += fmt.Sprintf(format, args...) }

func TestCheck(t *testing.T) {
	t.Setenv("LCM_BOM_KEY", "for-another-bom.pub")
	dir := t.TempDir()
	client, err := lcm.New(lcm.Options{ConfigDir: t.TempDir()})
	if err == nil {
		_, err = client.InitBundle(dir, "my-cloud", "")
	}
	if err != nil {
		t.Fatal(err)
	}
	if report := lcmtest.Check(t, os.DirFS(dir), lcmtest.Options{}); !report.Passed {
		t.Errorf("a new bundle fails: %v", report.Findings)
	}

	test := fstest.MapFS{"tests/one/values.yaml": {Data: []byte("WORKER_MACHINE_COUNT: 7")}}
	if err := os.CopyFS(dir, test); err != nil {
		t.Fatal(err)
	}
	failing := &recorder{TB: t}
	if lcmtest.Check(failing, os.DirFS(dir), lcmtest.Options{}).Passed {
		t.Error("a test without a result passes")
	}
	lcmtest.Check(t, nil, lcmtest.Options{UpdateIn: dir})
	lcmtest.Check(t, os.DirFS(dir), lcmtest.Options{})

	noSeries := fstest.MapFS{"metadata.yaml": {Data: []byte("kind: Metadata")}}
	lcmtest.Check(failing, noSeries, lcmtest.Options{Name: "addon-a", Version: "v1.0.0"})
	if !strings.Contains(failing.errors, "md-series") {
		t.Errorf("want the rule md-series in %q", failing.errors)
	}
}
