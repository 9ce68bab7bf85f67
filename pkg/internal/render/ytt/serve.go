package ytt

import (
	"encoding/gob"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// The limits of one pass.
const (
	timeLimit   = 30 * time.Second
	memoryLimit = 1 << 30
	stackLimit  = 64 << 20
)

// workerArgument turns a run of this program into a worker.
const workerArgument = "__lcm-ytt-worker"

// The exit codes with which a worker reports a limit.
const (
	exitTime   = 70
	exitMemory = 71
)

// isolated says that this program called Isolate, so that a copy of it can serve as a worker.
var isolated atomic.Bool

// IsWorker reports whether a Runner started this process.
func IsWorker() bool { return len(os.Args) == 2 && os.Args[1] == workerArgument }

// Isolate lets passes run in child processes. In such a child it does not return.
func Isolate() {
	if IsWorker() {
		serve()
		os.Exit(0)
	}
	isolated.Store(true)
}

// serve answers jobs. The worker enforces the limits itself, and ends as soon as stdin closes, so
// that it does not outlive a parent that was killed.
func serve() {
	debug.SetMaxStack(stackLimit)
	debug.SetMemoryLimit(memoryLimit / 2)
	limitData(memoryLimit)
	go watchMemory()
	jobs := make(chan Job)
	go receive(jobs)
	encoder := gob.NewEncoder(os.Stdout)
	var e engine
	for job := range jobs {
		done := make(chan struct{})
		go watchTime(done)
		result := e.execute(job)
		close(done)
		if encoder.Encode(result) != nil {
			return
		}
	}
}

func receive(jobs chan<- Job) {
	for decoder := gob.NewDecoder(os.Stdin); ; {
		var job Job
		if decoder.Decode(&job) != nil {
			os.Exit(0)
		}
		jobs <- job
	}
}

// watchTime counts the processor's time, so that a pass on a busy machine may take longer.
func watchTime(done <-chan struct{}) {
	for start := processorTime(); processorTime()-start < timeLimit; {
		select {
		case <-done:
			return
		case <-time.After(time.Second):
		}
	}
	os.Exit(exitTime)
}

// minHeap is the size below which the worker collects no garbage. ytt makes much of it, and
// collecting less often takes a third off the time of a large plan.
const minHeap = 70 << 20

// watchMemory paces the collector, and is the limit on systems whose kernel does not set one.
func watchMemory() {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var live uint64
	for range time.Tick(20 * time.Millisecond) {
		metrics.Read(sample)
		if sample[0].Value.Uint64() > memoryLimit {
			os.Exit(exitMemory)
		}
		if now := sample[1].Value.Uint64(); now != live {
			live = now
			debug.SetGCPercent(max(100, int(100*minHeap/max(live, 1<<20))-100))
		}
	}
}
