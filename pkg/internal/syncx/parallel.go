// Package syncx runs independent work side by side, with results in a fixed order, and computes
// shared results once.
package syncx

import (
	"cmp"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Network is the limit for work that mostly waits for servers.
const Network = 32

// Cores is the limit for work that keeps a processor busy.
func Cores() int { return runtime.GOMAXPROCS(0) }

// Each applies do to every item, at most limit at a time, and returns each result and error.
func Each[T, R any](limit int, items []T, do func(T) (R, error)) ([]R, []error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = do(item)
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	return results, errs
}

// Map is Each with only the error of the earliest item, so that the same input gives the same message.
func Map[T, R any](limit int, items []T, do func(T) (R, error)) ([]R, error) {
	results, errs := Each(limit, items, do)
	return results, cmp.Or(errs...)
}
