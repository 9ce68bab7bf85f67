package ytt

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// A worker is a child process, as its parent sees it. The child itself runs serve.
type worker struct {
	cmd     *exec.Cmd
	stdin   io.Closer
	jobs    *gob.Encoder
	results *gob.Decoder
	// crash holds the start of the Go runtime's report once drained is closed.
	crash   strings.Builder
	drained chan struct{}
}

func start(printLine func(string)) (*worker, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	w := &worker{cmd: exec.Command(program, workerArgument), drained: make(chan struct{})}
	// A pass has one thread, and its collector needs one more.
	w.cmd.Env = append(os.Environ(), "GOMAXPROCS=2")
	stdin, inErr := w.cmd.StdinPipe()
	stdout, outErr := w.cmd.StdoutPipe()
	stderr, errErr := w.cmd.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return nil, err
	}
	if err := w.cmd.Start(); err != nil {
		return nil, err
	}
	w.stdin, w.jobs, w.results = stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	go w.drain(stderr, printLine)
	return w, nil
}

var crashStart = regexp.MustCompile(`^(runtime[:/]|fatal error: |panic: |SIG[A-Z]+: )`)

// drain passes on what templates print, up to a limit, and holds back the trace of a crash.
func (w *worker) drain(stderr io.Reader, printLine func(string)) {
	const maxLines, maxCrashBytes = 1000, 4096
	defer close(w.drained)
	reader := bufio.NewReader(stderr)
	for printed := 0; ; printed++ {
		line, _, err := reader.ReadLine()
		switch {
		case err != nil:
			return
		case w.crash.Len() > maxCrashBytes:
		case w.crash.Len() > 0 || crashStart.Match(line):
			w.crash.Write(line)
		case printed < maxLines:
			printLine(string(line))
		}
	}
}

func (w *worker) end() {
	_ = w.stdin.Close() // a dead worker's pipe is closed already
	<-w.drained
	_ = w.cmd.Wait() // cause reads the exit code
}

// cause says why a worker died. It cannot know in which file, so it names those of the job.
func (w *worker) cause(job Job) error {
	var names []string
	for _, file := range job.Files {
		if file.Mark != YAMLPlain && file.Mark != Data {
			names = append(names, file.Name)
		}
	}
	if len(names) > 12 {
		names = append(names[:12], "others")
	}
	where := "a template among " + strings.Join(names, ", ")
	switch code, crash := w.cmd.ProcessState.ExitCode(), w.crash.String(); {
	case code == exitTime:
		return fmt.Errorf("%s ran past the time limit of %s on a processor for one ytt pass; look for an endless loop", where, timeLimit)
	case strings.Contains(crash, "stack overflow"):
		return fmt.Errorf("%s went past the limit of recursion; look for a function that calls itself without end", where)
	case code == exitMemory, strings.Contains(crash, "memory"), strings.Contains(crash, "pthread_create"):
		return fmt.Errorf("%s went past the memory limit of %d GiB for one ytt pass", where, memoryLimit>>30)
	}
	return fmt.Errorf("ytt ended early (%s) on %s", w.cmd.ProcessState, where)
}
