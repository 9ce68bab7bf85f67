//go:build unix

package cli_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestConcurrentEditsAreAllSaved(t *testing.T) {
	t.Parallel()
	user := newUser(t)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			user.Try("lcm", "provider", "add", "fixtures/infrastructure-acme/v1.0.0",
				"--name", fmt.Sprint("infrastructure-p", i), "--bom", "new/bom.yaml")
		})
	}
	all.Wait()
	if bom := user.Read("new/bom.yaml"); strings.Count(bom, "name: infrastructure-p") != 8 {
		t.Errorf("entries are missing:\n%s", bom)
	}
	wantFiles(t, user.Path("new"), "bom.yaml")
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	harness.Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() || strings.Contains(name, ".lcm-")) {
			got = append(got, name)
		}
		return err
	}))
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s holds %v, not %v", dir, got, want)
	}
}

// startReading starts lcm, and returns it once it has opened a pipe of the given name, which stays open.
func startReading(t *testing.T, user *harness.User, pipe string, args ...string) *os.Process {
	harness.Check(t, syscall.Mkfifo(user.Path(pipe), 0o600))
	cmd := user.Command("lcm", args...)
	harness.Check(t, cmd.Start())
	writer := harness.Must(os.OpenFile(user.Path(pipe), os.O_WRONLY, 0))(t)
	t.Cleanup(func() { _ = writer.Close() }) // nothing was written
	return cmd.Process
}

func TestInterruptEndsAWaitForInput(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{
		{"validate", "pipe"}, {"generate", "demo", "-f", "pipe"},
		{"generate", "--fleet", "pipe", "--skip-rule", "boot", "--output-dir", "out"},
	} {
		process := startReading(t, newUser(t), "pipe", append([]string{"cluster"}, args...)...)
		harness.Check(t, process.Signal(os.Interrupt))
		if state := harness.Must(process.Wait())(t); state.ExitCode() != 1 {
			t.Errorf("%v: %s", args, state)
		}
	}
}

func TestKilledFleetLeavesNothing(t *testing.T) {
	t.Parallel()
	user := harness.NewUser(t)
	loop := user.Write("loop.yaml", "#@ print('looping')\n#@ while True:\n#@   x = 1\n#@ end\n")
	args := []string{"cluster", "generate", "demo", "-i", "docker", "--skip-rule", "boot", "--output-dir", "out"}
	cmd := user.Command("lcm", append(args, "--overlay", loop)...)
	// The worker inherits the third file, so its end shows as the end of this pipe.
	reader, writer, err := os.Pipe()
	harness.Check(t, err)
	cmd.ExtraFiles = []*os.File{writer}
	stderr := harness.Must(cmd.StderrPipe())(t)
	harness.Check(t, cmd.Start())
	harness.Check(t, writer.Close())
	harness.Must(stderr.Read(make([]byte, 1)))(t)
	harness.Check(t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	harness.Check(t, reader.SetReadDeadline(time.Now().Add(20*time.Second)))
	if _, err := reader.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the worker lives on: %v", err)
	}
	user.LCM(args...)
	wantFiles(t, user.Path("out"), ".fleet-index", "default/demo.yaml")
}

func TestModesFollowTheContent(t *testing.T) {
	t.Parallel()
	user := harness.NewUser(t)
	for set, want := range map[string]fs.FileMode{
		"NODE_HTTP_PROXY=http://proxy:3128": 0o044, "NODE_HTTP_PROXY=me:hunter2@proxy:3128": 0,
		"REGISTRY_MIRROR=https://me:hunter2@mirror":  0,
		"APISERVER_EXTRA_ARGS=client-secret=hunter2": 0,
	} {
		file := filepath.Join(t.TempDir(), "default", "demo.yaml")
		harness.Check(t, errors.Join(os.Mkdir(filepath.Dir(file), 0o755), os.WriteFile(file, nil, 0o644), os.Chmod(file, 0o644)))
		user.LCM("cluster", "generate", "demo", "-i", "docker", "--set", set, "--skip-rule", "boot",
			"--output-dir", filepath.Dir(filepath.Dir(file)))
		if got := harness.Must(os.Stat(file))(t).Mode().Perm() &^ 0o600; got&want != got || (got == 0) != (want == 0) {
			t.Errorf("%s: others have the rights %o", set, got)
		}
	}
}
