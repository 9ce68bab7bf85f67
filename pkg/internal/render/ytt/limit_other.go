//go:build !linux

package ytt

// limitData leaves the limit to watchMemory: only Linux counts mapped memory as data.
func limitData(uint64) {}
