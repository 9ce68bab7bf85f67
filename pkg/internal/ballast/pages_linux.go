package ballast

import (
	"runtime"
	"syscall"
)

// useHugePages has the kernel back the first part of the heap with large pages. Faults of small ones take a third of a run
// in a virtual machine. Go has no setting for this, so a block is marked and then freed for the heap to grow into.
func useHugePages() {
	_ = syscall.Madvise(make([]byte, size+size/2), syscall.MADV_HUGEPAGE) // a kernel without them is only slower
	runtime.GC()
}
