package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
)

// resident asks the system for the node's RSS in bytes. Asking the node would
// add to it, and has no answer on macOS.
func resident(ctx context.Context, pid int) (float64, error) {
	var size, resident float64
	if pages, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid)); err == nil {
		_, err = fmt.Sscan(string(pages), &size, &resident)
		return resident * float64(os.Getpagesize()), err
	}
	kib, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("neither /proc nor ps gives the node's memory: %w", err)
	}
	_, err = fmt.Sscan(string(kib), &resident)
	return resident * 1024, err
}
