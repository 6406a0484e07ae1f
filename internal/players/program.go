package players

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"lemon/internal/keeper"
)

const (
	maxLineBytes = 1 << 20
	// maxUnread is how many messages wait for a program that does not read them.
	maxUnread = 256
	// quotedBytes is how much of a program's output an error shows.
	quotedBytes = 600
	// grace is how long a program has to exit by itself.
	grace = 2 * time.Second
)

// program is a child process that exchanges lines. Each pipe has a goroutine, so
// that a program which stops reading or floods its output holds up nothing.
type program struct {
	process *keeper.Process
	pipes   [3]*os.File // our ends of its stdin, stdout and stderr
	secrets []string

	outgoing chan any
	lines    chan []byte // closed at the end of stdout, after readErr is set
	readErr  error
	stderr   tail
	drained  chan struct{} // closed at the end of stderr
	pumps    sync.WaitGroup
}

func startProgram(ctx context.Context, k *keeper.Keeper, command keeper.Command) (_ *program, err error) {
	p := &program{outgoing: make(chan any, maxUnread), lines: make(chan []byte), drained: make(chan struct{})}
	var theirs [3]*os.File
	defer func() {
		if closeAll(theirs); err != nil {
			closeAll(p.pipes)
		}
	}()
	for i := range theirs {
		if p.pipes[i], theirs[i], err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	p.pipes[0], theirs[0] = theirs[0], p.pipes[0]
	command.Stdin, command.Stdout, command.Stderr = theirs[0], theirs[1], theirs[2]
	if p.process, err = k.Start(ctx, command); err != nil {
		return nil, err
	}
	p.pumps.Go(p.write)
	p.pumps.Go(p.read)
	p.pumps.Go(func() {
		defer close(p.drained)
		_, _ = io.Copy(&p.stderr, p.pipes[2]) // it ends either way
	})
	p.pumps.Go(func() {
		<-p.process.Done()
		// What it left running would keep its pipes open. Closing the keeper reports survivors.
		_ = p.process.Kill()
	})
	return p, nil
}

func closeAll(files [3]*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func (p *program) write() {
	defer p.pipes[0].Close()
	encoder := json.NewEncoder(p.pipes[0])
	encoder.SetEscapeHTML(false)
	for message := range p.outgoing {
		_ = encoder.Encode(message) // a program that has gone is reported by receive
	}
}

func (p *program) read() {
	defer close(p.lines)
	scanner := bufio.NewScanner(p.pipes[1])
	for scanner.Buffer(nil, maxLineBytes); scanner.Scan(); {
		p.lines <- bytes.Clone(scanner.Bytes())
	}
	p.readErr = scanner.Err()
}

// send never waits. A program that is too far behind misses the message, and so
// times out.
func (p *program) send(message any) {
	select {
	case p.outgoing <- message:
	default:
	}
}

// receive returns the next line, the cause of ctx's end, or why no more will come.
func (p *program) receive(ctx context.Context) ([]byte, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case line, open := <-p.lines:
		if open {
			return line, nil
		}
	}
	if errors.Is(p.readErr, bufio.ErrTooLong) {
		return nil, p.broken("printed a line of more than %d MiB", maxLineBytes>>20)
	}
	if !soon(p.process.Done()) {
		return nil, p.broken("closed its output before the game was over")
	}
	soon(p.drained)
	exit, err := p.process.Wait()
	if err != nil {
		return nil, p.broken("was lost (%v)", err)
	}
	return nil, p.broken("ended (%s) before the game was over", exit)
}

// broken returns an error that tells what the program did, and its last words.
func (p *program) broken(format string, args ...any) error {
	text := "the program " + fmt.Sprintf(format, args...)
	if last := p.stderr.last(); len(last) > 0 {
		text += "; its stderr ends with " + p.quote(last)
	}
	return errors.New(text)
}

func (p *program) quote(output []byte) string {
	text := string(output)
	for _, secret := range p.secrets {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	return strconv.Quote(text)
}

// stop ends the program's input, and kills it unless it then exits.
func (p *program) stop() {
	close(p.outgoing)
	p.pumps.Go(func() {
		for range p.lines { // its parting words must not block it
		}
	})
	soon(p.process.Done())
	err := p.process.Kill()
	if closeAll(p.pipes); err == nil { // closing the keeper reports the error
		p.pumps.Wait()
	}
}

// soon reports whether done is closed within the grace.
func soon(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(grace):
		return false
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(len(t.kept)-quotedBytes, 0):]
	return len(data), nil
}

func (t *tail) last() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.Clone(bytes.TrimSpace(t.kept))
}
