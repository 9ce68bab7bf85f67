// Package harness runs the lcm program for tests, against servers on loopback.
package harness

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/capi-lcm/lcm/pkg/cli"
	_ "github.com/capi-lcm/lcm/pkg/startup" // as cmd/lcm does
)

// Main makes the test binary also serve as the lcm program, under each of its names.
func Main(m *testing.M) {
	program := func() { os.Exit(cli.Main()) }
	testscript.Main(m, map[string]func(){"lcm": program, "kubectl-lcm": program, "clusterctl-lcm": program})
}

// Isolation returns an environment with an empty home. Its proxy is a closed port, so a request
// for anything but loopback fails without leaving the machine.
func Isolation(dir string) []string {
	return []string{
		"HOME=" + filepath.Join(dir, "home"),
		"LCM_CACHE_DIR=" + filepath.Join(dir, "cache"),
		"LCM_CONFIG_DIR=" + filepath.Join(dir, "config"),
		"DOCKER_CONFIG=" + filepath.Join(dir, "docker"),
		"https_proxy=http://127.0.0.1:1",
		"http_proxy=http://127.0.0.1:1",
	}
}

// A User runs programs in a folder and a home of their own.
type User struct {
	T   testing.TB
	Dir string
	Env []string
}

// NewUser returns a User with an empty home.
func NewUser(t testing.TB) *User {
	dir := t.TempDir()
	return &User{T: t, Dir: dir, Env: append(Isolation(dir), "PATH="+os.Getenv("PATH"))}
}

// For returns the same user for a subtest.
func (u *User) For(t testing.TB) *User { return &User{T: t, Dir: u.Dir, Env: u.Env} }

// With returns the same user with more environment variables.
func (u *User) With(env ...string) *User {
	return &User{T: u.T, Dir: u.Dir, Env: append(append([]string{}, u.Env...), env...)}
}

// Cold returns the same user with an empty cache.
func (u *User) Cold() *User { return u.With("LCM_CACHE_DIR=" + u.T.TempDir()) }

// Path returns a path in the user's folder.
func (u *User) Path(name string) string { return filepath.Join(u.Dir, name) }

// Write makes a file in the user's folder, and returns its path.
func (u *User) Write(name, content string) string {
	u.T.Helper()
	Check(u.T, os.MkdirAll(filepath.Dir(u.Path(name)), 0o755))
	Check(u.T, os.WriteFile(u.Path(name), []byte(content), 0o644))
	return u.Path(name)
}

// Read returns a file in the user's folder.
func (u *User) Read(name string) string {
	u.T.Helper()
	return string(Must(os.ReadFile(u.Path(name)))(u.T))
}

// A Result is what a program left.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command returns a program, not yet started.
func (u *User) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = u.Dir, u.Env
	return cmd
}

// Try runs a program, whatever its exit code.
func (u *User) Try(program string, args ...string) Result {
	u.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := u.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		u.T.Errorf("%s: %v", program, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Run runs a program that must succeed.
func (u *User) Run(program string, args ...string) Result {
	u.T.Helper()
	result := u.Try(program, args...)
	if result.Code != 0 {
		u.T.Fatalf("%s %s: exit %d\n%s%s", program, strings.Join(args, " "), result.Code, result.Stdout, result.Stderr)
	}
	return result
}

// LCM runs lcm, which must succeed.
func (u *User) LCM(args ...string) Result {
	u.T.Helper()
	return u.Run("lcm", args...)
}

// Refused runs lcm, which must exit with 1, print nothing on stdout, and say want without a Go trace.
func (u *User) Refused(want string, args ...string) Result {
	u.T.Helper()
	result := u.Try("lcm", args...)
	if result.Code != 1 || result.Stdout != "" || !strings.Contains(result.Stderr, want) || strings.Contains(result.Stderr, "goroutine ") {
		u.T.Fatalf("lcm %s: want exit 1 and %q, got exit %d\nstdout: %.300s\nstderr: %s",
			strings.Join(args, " "), want, result.Code, result.Stdout, result.Stderr)
	}
	return result
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns a function that yields value, or ends the test on an error.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Contains reports each of the parts that text lacks.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.3000s", part, text)
		}
	}
}
