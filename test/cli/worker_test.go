package cli_test

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestWorkerStartsEarly checks that a ytt worker serves before Kubernetes' client packages are initialised, which
// takes most of a bare run. That rests on the order in which Go starts packages, so a rename or an import can undo it.
func TestWorkerStartsEarly(t *testing.T) {
	t.Parallel()
	// The runtime prints a line for each package whose initialisation has ended.
	user := harness.NewUser(t).With("GODEBUG=inittrace=1")
	normal := user.LCM("version").Stderr
	// Its standard input is empty, so the worker ends without a job.
	worker := user.LCM("__lcm-ytt-worker").Stderr
	harness.Contains(t, worker, "init carvel.dev/ytt/")
	for _, path := range []string{"k8s.io/client-go/kubernetes/scheme", "k8s.io/client-go/rest", "k8s.io/api/core/v1"} {
		line := "init " + path + " @"
		if !strings.Contains(normal, line) {
			t.Errorf("a normal run does not initialise %s, so its absence in a worker shows nothing", path)
		}
		if strings.Contains(worker, line) {
			t.Errorf("a worker initialises %s before it serves", path)
		}
	}
}
