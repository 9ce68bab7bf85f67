// Package ballast keeps the garbage collector from running while the program's packages start, which
// would take a fifth of a bare run. It needs only the runtime, so it starts before them; a call of
// debug.SetGCPercent would come too late. The memory is never touched, and so never resident.
package ballast

import "runtime"

var weight = make([]byte, 32<<20)

// Drop lets the next collection take the ballast, so that it does not raise the later ones' goals.
func Drop() {
	runtime.KeepAlive(weight)
	weight = nil
}
