//go:build !linux

package persistence

import "os"

// adviseLogs is needed only on Linux.
func adviseLogs(*os.File) {}
