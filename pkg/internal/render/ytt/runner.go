package ytt

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

// inProcess serialises the passes that run in this process.
var inProcess sync.Mutex

// A Runner runs jobs on workers that it starts as needed, and keeps until Close.
type Runner struct {
	// Print receives the lines that templates print.
	Print func(line string)
	// Redact, if not nil, takes secrets out of those lines, and out of errors.
	Redact func(text string) string

	// Debugf, if not nil, is told of each job.
	Debugf func(start time.Time, format string, args ...any)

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

// smallInput is the most bytes of values and manifest with which a built-in template runs without a worker.
const smallInput = 64 << 10

// Run runs one job.
func (r *Runner) Run(ctx context.Context, job Job) (Result, error) {
	if r.Debugf != nil {
		defer r.Debugf(time.Now(), "ytt pass: %s %s", [...]string{"render", "check", "describe", "parse"}[job.Operation], job.Name)
	}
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

// acquire waits until another job may run. The caller ends its turn with release.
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
