package terminal

import (
	"io"
	"strings"

	"golang.org/x/sys/unix"
)

// Keyboard is the terminal that a person can answer on, even when standard
// input is a pipe. It stays in line mode and is read only when a line is ready,
// so a question can be withdrawn, and no exit leaves the terminal changed.
type Keyboard struct{ fd int }

// OpenKeyboard returns nil if nobody could see a question and answer it.
func (c *Console) OpenKeyboard() *Keyboard {
	if !c.err.isTerminal() {
		return nil
	}
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	return &Keyboard{fd}
}

// Close lets go of the terminal. A nil Keyboard may be closed.
func (k *Keyboard) Close() {
	if k != nil {
		_ = unix.Close(k.fd)
	}
}

// line returns a line if one has been typed, and [io.EOF] for Ctrl-D.
func (k *Keyboard) line() (text string, typed bool, err error) {
	// A job that read from the background would be stopped, and its node with it.
	if group, err := unix.IoctlGetInt(k.fd, unix.TIOCGPGRP); err != nil || group != unix.Getpgrp() {
		return "", false, err
	}
	var buffer [4096]byte
	switch n, err := unix.Read(k.fd, buffer[:]); {
	case err == unix.EAGAIN, err == unix.EINTR:
		return "", false, nil
	case err != nil:
		return "", false, err
	case n == 0:
		return "", false, io.EOF
	default:
		return strings.TrimSpace(string(buffer[:n])), true, nil
	}
}

// discard drops the lines typed so far, which cannot be answers to a question
// that is not yet on the screen.
func (k *Keyboard) discard() {
	for typed := true; typed; {
		_, typed, _ = k.line()
	}
}
