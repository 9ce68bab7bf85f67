//go:build e2e

package e2e

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

const (
	questionEnd = "[y/N] "
	// runPatience is long, since many stories share the cores. It is shorter than the timeout that they give lcm.
	runPatience = 5 * time.Minute
)

// A transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// A liveRun is an lcm that runs while its story goes on.
type liveRun struct {
	s              *story
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

// launch starts lcm, and kills it if it outlives the test. stdin may be nil.
func (s *story) launch(stdin io.Reader, args ...string) *liveRun {
	s.t.Helper()
	r := &liveRun{s: s, cmd: s.Command("lcm", args...), ended: make(chan struct{})}
	r.cmd.Stdin, r.cmd.Stdout, r.cmd.Stderr = stdin, &r.stdout, &r.stderr
	harness.Check(s.t, r.cmd.Start())
	go func() {
		_ = r.cmd.Wait() // the exit code tells
		close(r.ended)
	}()
	s.t.Cleanup(func() {
		_ = r.cmd.Process.Kill() // it has usually ended
		<-r.ended
	})
	return r
}

// says waits until stderr holds a text count times, and reports false if lcm ends without that.
func (r *liveRun) says(text string, count int) bool {
	r.s.t.Helper()
	deadline := time.After(runPatience)
	for strings.Count(r.stderr.String(), text) < count {
		select {
		case <-r.ended:
			return strings.Count(r.stderr.String(), text) >= count
		case <-deadline:
			r.s.t.Fatalf("%v neither ends nor says %q:\n%s%s", r.cmd.Args, text, &r.stdout, &r.stderr)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return true
}

func (r *liveRun) await(text string) {
	r.s.t.Helper()
	if !r.says(text, 1) {
		r.s.t.Fatalf("%v ended without %q: %+v", r.cmd.Args, text, r.result(runPatience))
	}
}

// result waits for the end.
func (r *liveRun) result(patience time.Duration) harness.Result {
	r.s.t.Helper()
	select {
	case <-r.ended:
	case <-time.After(patience):
		r.s.t.Fatalf("%v still runs after %s:\n%s%s", r.cmd.Args, patience, &r.stdout, &r.stderr)
	}
	return harness.Result{Stdout: r.stdout.String(), Stderr: r.stderr.String(), Code: r.cmd.ProcessState.ExitCode()}
}

// An openQuestion is an lcm that waits for an answer from its terminal.
type openQuestion struct {
	*liveRun
	keyboard *os.File
}

// ask runs lcm up to its question. Only stdin is a pseudo-terminal, so stdout and stderr stay apart and free of escape codes.
func (s *story) ask(args ...string) openQuestion {
	s.t.Helper()
	keyboard, terminal, err := pty.Open()
	harness.Check(s.t, err)
	s.t.Cleanup(func() { keyboard.Close() })
	defer terminal.Close()
	q := openQuestion{liveRun: s.launch(terminal, args...), keyboard: keyboard}
	q.await(questionEnd)
	return q
}

// prompt returns the line of the question.
func (q openQuestion) prompt() string {
	said := q.stderr.String()
	return said[strings.LastIndex(said, "\n")+1:]
}

// answer types a line, declines any further question, and waits for the end.
func (q openQuestion) answer(line string) harness.Result {
	q.s.t.Helper()
	harness.Must(q.keyboard.WriteString(line + "\n"))(q.s.t)
	for next := 2; q.says(questionEnd, next); next++ {
		harness.Must(q.keyboard.WriteString("n\n"))(q.s.t)
	}
	return q.result(runPatience)
}

func (s *story) wantExit(code int, result harness.Result) {
	s.t.Helper()
	if result.Code != code {
		s.t.Errorf("want exit %d, got %d\n%s%s", code, result.Code, result.Stdout, result.Stderr)
	}
}
