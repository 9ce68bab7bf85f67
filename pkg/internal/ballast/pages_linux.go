package ballast

import (
	"runtime"
	"syscall"
)

// allocate makes the ballast, and has the kernel back the first part of the heap with large pages. Faults of small ones take a
// third of a run in a virtual machine. Go has no setting for this, so a block is marked and then freed for the heap to grow into.
func allocate() {
	block := make([]byte, size+size/2)
	_ = syscall.Madvise(block, syscall.MADV_HUGEPAGE) // a kernel without them is only slower
	// After the larger block, the ballast starts no collection of its own.
	weight = make([]byte, size)
	runtime.KeepAlive(block)
	runtime.GC()
}
