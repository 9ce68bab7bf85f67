// Package ballast prepares the heap before the program's other packages start. It needs little more than the runtime, so it
// starts before them; a call of debug.SetGCPercent would come too late.
package ballast

import "runtime"

// size is about what a run for one cluster allocates, so that such a run collects no garbage, and a long one seldom does.
const size = 56 << 20

// weight raises the collector's goal by its size. It is never touched, and so never resident.
var weight []byte

func init() {
	// A dependency links the profiler in, which would then sample allocations that nobody reads.
	runtime.MemProfileRate = 0
	allocate()
}

// Drop lets the next collection take the ballast.
func Drop() {
	runtime.KeepAlive(weight)
	weight = nil
}
