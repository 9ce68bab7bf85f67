// Package startup lets a ytt worker serve before Kubernetes' packages start, which it does not need and
// which take most of a bare run. Go starts a package as soon as its imports have, in the order of their
// paths. Only speed depends on that order, and TestWorkerStartsEarly fails if it stops holding.
package startup

import (
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/startup/ballast"
)

func init() {
	if ytt.IsWorker() {
		ballast.Drop()
		// This goroutine is tied to its thread while packages start, which slows it.
		go ytt.Isolate()
		select {}
	}
}
