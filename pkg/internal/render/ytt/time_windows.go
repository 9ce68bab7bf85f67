package ytt

import (
	"syscall"
	"time"
)

// processorTime returns how long this process has run on processors.
func processorTime() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	// Neither call fails for the process itself.
	process, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(process, &created, &exited, &kernel, &user)
	const tick = 100 * time.Nanosecond
	high := time.Duration(kernel.HighDateTime+user.HighDateTime) << 32
	return tick * (high + time.Duration(kernel.LowDateTime) + time.Duration(user.LowDateTime))
}
