package ytt

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
)

// inProcess serialises the passes that run in this process.
var inProcess sync.Mutex

// A Runner runs jobs on workers that it starts as needed, and keeps until Close.
type Runner struct {
	// Print receives the lines that templates print.
	Print func(line string)
	// Redact, if not nil, takes secrets out of those lines, and out of errors.
	Redact func(text string) string

	// engine runs the jobs that need no worker, and all those of a program that did not call Isolate.
	engine engine

	mu   sync.Mutex
	idle []*worker
	warm sync.Once
	// slots has an entry for each job that is running.
	slots chan struct{}
}

// maxWorkers bounds the memory of a run on a machine with many cores. A worker that has work takes about 100 MB.
const maxWorkers = 6

const smallInput = 64 << 10

// Run runs one job.
func (r *Runner) Run(ctx context.Context, job Job) (Result, error) {
	result, err := r.dispatch(ctx, job)
	if err == nil && result.Error != "" {
		err = errors.New(r.WithoutSecrets(result.Error))
	}
	for i, invalid := range result.Invalid {
		result.Invalid[i].Message = r.WithoutSecrets(invalid.Message)
	}
	return result, err
}

// WithoutSecrets returns what a template has said, as it may be shown.
func (r *Runner) WithoutSecrets(text string) string {
	if r.Redact == nil {
		return text
	}
	return r.Redact(text)
}

// acquire waits until another job may run, and returns what ends its turn.
func (r *Runner) acquire() (release func()) {
	r.mu.Lock()
	if r.slots == nil {
		r.slots = make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWorkers))
	}
	r.mu.Unlock()
	r.slots <- struct{}{}
	return func() { <-r.slots }
}

func (r *Runner) dispatch(ctx context.Context, job Job) (Result, error) {
	if !isolated.Load() {
		inProcess.Lock()
		defer inProcess.Unlock()
		return r.engine.execute(job), nil
	}
	defer r.acquire()()
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	// lcm's own templates cannot run away with a small input, so they are spared a worker's start.
	if job.IsBuiltin && len(job.Values)+len(job.Manifest) <= smallInput && inProcess.TryLock() {
		defer inProcess.Unlock()
		return r.engine.execute(job), nil
	}
	w, err := r.take()
	if err != nil {
		return Result{}, fmt.Errorf("start ytt: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { _ = w.cmd.Process.Kill() }) // it may have ended already
	var result Result
	err = w.jobs.Encode(job)
	if err == nil {
		err = w.results.Decode(&result)
	}
	if !stop() {
		w.end()
		return Result{}, ctx.Err()
	}
	if err != nil {
		w.end()
		return Result{}, w.cause(job)
	}
	r.release(w)
	return result, nil
}

// Warm starts a worker, if there is none, while the caller prepares a job.
func (r *Runner) Warm() {
	r.warm.Do(func() {
		if !isolated.Load() {
			return
		}
		// Where this fails, so will Run, which says why.
		if w, err := r.take(); err == nil {
			r.release(w)
		}
	})
}

func (r *Runner) release(w *worker) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, w)
}

// Close ends the workers.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range r.idle {
		w.end()
	}
	r.idle = nil
}

func (r *Runner) take() (*worker, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		w := r.idle[last]
		r.idle = r.idle[:last]
		return w, nil
	}
	return start(func(line string) { r.Print(r.WithoutSecrets(line)) })
}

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
