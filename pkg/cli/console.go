package cli

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A console writes messages to stderr and, on a terminal, keeps one line of progress below them.
type console struct {
	out                 io.Writer
	isTerminal, colored bool
	// program is the name by which this one was called, such as "tanzu lcm".
	program string

	mu      sync.Mutex
	showing bool
	// due is when progress is next shown.
	due time.Time
}

func newConsole(out *os.File, program string) *console {
	return &console{out: out, isTerminal: term.IsTerminal(int(out.Fd())), colored: takesColor(out), program: program}
}

// takesColor reports whether a file is a terminal whose user wants colour.
func takesColor(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// levelWord matches the word that says how grave a message is, or one finding in it.
var levelWord = regexp.MustCompile(`^(Error|Warning|Note):|(?m)^  (error|warning|note):`)

// levelColors holds the ANSI code of each level's word.
var levelColors = map[string]string{"error:": "1;31", "warning:": "1;33", "note:": "36"}

func colorLevels(text string) string {
	return levelWord.ReplaceAllStringFunc(text, func(word string) string {
		return colorize(word, levelColors[strings.ToLower(strings.TrimSpace(word))])
	})
}

func colorize(text, ansiCode string) string { return "\x1b[" + ansiCode + "m" + text + "\x1b[0m" }

// asCalled puts the name by which the program was called into the commands that a message names.
func asCalled(text, program string) string { return strings.ReplaceAll(text, "`lcm ", "`"+program+" ") }

func (c *console) print(text string) {
	c.clear()
	text = fold(asCalled(message.Printable(text), c.program), c.width())
	if c.colored {
		text = colorLevels(text)
	}
	fmt.Fprintln(c.out, text)
}

// width returns that of the terminal, or 0 for a file or a pipe, whose lines stay whole.
func (c *console) width() int {
	const narrowest = 20
	if file, isFile := c.out.(*os.File); isFile && c.isTerminal {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return max(width, narrowest)
		}
	}
	return 0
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

// wait shows what is waited for in the line of progress, which must not wrap.
func (c *console) wait(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	letters := []rune(message.Printable(text))
	if width := c.width(); width > 0 && len(letters) >= width {
		letters = append(letters[:width-2], '…')
	}
	fmt.Fprint(c.out, "\r\x1b[K"+string(letters))
	c.showing = true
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
