//go:build !linux

package ballast

func allocate() { weight = make([]byte, size) }
