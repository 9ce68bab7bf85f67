//go:build !linux

package ballast

func useHugePages() {}
