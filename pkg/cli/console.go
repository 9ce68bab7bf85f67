package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A console writes messages to stderr and, on a terminal, keeps one line of progress below them.
type console struct {
	out        io.Writer
	isTerminal bool

	mu      sync.Mutex
	showing bool
	// due is when progress is next shown.
	due time.Time
}

func newConsole(out *os.File) *console {
	return &console{out: out, isTerminal: term.IsTerminal(int(out.Fd()))}
}

func (c *console) print(text string) {
	c.clear()
	fmt.Fprintln(c.out, message.Printable(text))
}

func (c *console) warn(text string) {
	if !strings.HasPrefix(text, message.NotePrefix) {
		text = "Warning: " + text
	}
	c.print(text)
}

func (c *console) progress(task string, done, total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch now := time.Now(); {
	case now.Before(c.due):
	case c.isTerminal:
		fmt.Fprintf(c.out, "\r\x1b[K%s: %d of %d", task, done, total)
		c.showing, c.due = true, now.Add(50*time.Millisecond)
	default:
		// A log gets a line now and then, and none for a quick task.
		if !c.due.IsZero() {
			fmt.Fprintf(c.out, "%s: %d of %d\n", task, done, total)
		}
		c.due = now.Add(5 * time.Second)
	}
}

func (c *console) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.showing {
		fmt.Fprint(c.out, "\r\x1b[K")
		c.showing = false
	}
}

// before returns a writer that clears the progress line first, since stdout may be the same terminal.
func (c *console) before(out io.Writer) io.Writer { return clearingWriter{console: c, out: out} }

type clearingWriter struct {
	console *console
	out     io.Writer
}

func (w clearingWriter) Write(p []byte) (int, error) {
	w.console.clear()
	return w.out.Write(p)
}
