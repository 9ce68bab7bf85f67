// Package cli_test drives the lcm program against servers in this process. It needs only Go.
package cli_test

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestMain(m *testing.M) {
	// Some tests mostly wait for lcm to try again. With one test for each core, the cores would idle meanwhile.
	// A -parallel on the command line is parsed later, and wins.
	err := flag.Set("test.parallel", strconv.Itoa(3*runtime.GOMAXPROCS(0)))
	if err != nil {
		log.Fatal(err)
	}
	harness.Main(m)
}

const fixtures = "testdata/fixtures"

// newUser returns a user with a copy of the fixtures, whose BOM is in use.
func newUser(t *testing.T) *harness.User {
	t.Helper()
	user := harness.NewUser(t)
	harness.Check(t, os.CopyFS(user.Path("fixtures"), os.DirFS(fixtures)))
	return user.With("LCM_BOM=" + user.Path("fixtures/bom.yaml"))
}

// TestScripts runs each script with an empty home, a registry at $REGISTRY, the fixtures in ./fixtures,
// and a small TKG folder in ./tkg.
func TestScripts(t *testing.T) {
	t.Parallel()
	features := harness.Must(filepath.Abs("../../providers/overlay-features"))(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			registry := harness.NewRegistry()
			env.Defer(registry.Close)
			env.Values["registry"] = registry
			env.Vars = append(append(env.Vars, harness.Isolation(env.WorkDir)...), "REGISTRY="+registry.Host, "FEATURES="+features)
			return errors.Join(
				os.CopyFS(filepath.Join(env.WorkDir, "fixtures"), os.DirFS(fixtures)),
				os.CopyFS(filepath.Join(env.WorkDir, "tkg"), os.DirFS("testdata/tkg")),
			)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    exits,
			"expand":   expand,
			"requests": requests,
			"stop-registry": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Value("registry").(*harness.Registry).Close()
			},
		},
	})
}

// exits CODE PROGRAM ARGS... runs a program that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// expand FILE... replaces $REGISTRY and $WORK in files.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range args {
		content := strings.NewReplacer("$REGISTRY", ts.Getenv("REGISTRY"), "$WORK", ts.Getenv("WORK")).Replace(ts.ReadFile(file))
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(content), 0o644))
	}
}

// requests prints the registry's requests since its last call.
func requests(ts *testscript.TestScript, _ bool, _ []string) {
	out := ts.Stdout()
	for _, request := range ts.Value("registry").(*harness.Registry).Requests() {
		fmt.Fprintln(out, request)
	}
}
