package ytt

import "syscall"

// limitData has the kernel refuse an allocation past the limit, which no watcher could catch in time.
func limitData(bytes uint64) {
	// This fails only where a lower limit is already in force.
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: bytes, Max: bytes})
}
