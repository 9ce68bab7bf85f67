// Package startup tunes the process for lcm's short runs. Only a main package should import it, and only for its effects:
// it sizes the heap, and lets a ytt worker serve before Kubernetes' packages start, which the worker does not need and
// which take most of a bare run.
//
// Go starts a package as soon as its imports have, in the order of their paths, so this one must not import pkg/lcm.
// Only speed depends on that order, and TestWorkerStartsEarly fails if it stops holding.
package startup

import (
	"github.com/capi-lcm/lcm/pkg/internal/ballast"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

func init() {
	if ytt.IsWorker() {
		ballast.Drop()
		// This goroutine is tied to its thread while packages start, which slows it.
		go ytt.Isolate()
		select {}
	}
}
