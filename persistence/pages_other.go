//go:build !linux

package persistence

// keepLogPagesSmall has something to do only on Linux.
func keepLogPagesSmall() {}
