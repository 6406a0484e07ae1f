package tools

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
)

const (
	byteOrderMark = "\ufeff"
	sniffBytes    = 8000
)

var errBinary = errors.New("the file is binary, not UTF-8 text; use bash for it")

// A lineReader reads text of any size within one buffer.
type lineReader struct {
	buffer *bufio.Reader
	// number is that of the last line, from 1.
	number int
	// cut says that the last line was longer than the buffer.
	cut bool
}

func newLineReader(size int) *lineReader { return &lineReader{buffer: bufio.NewReaderSize(nil, size)} }

// start turns to a new file. It passes a byte order mark, and refuses what is not text.
func (r *lineReader) start(file io.Reader) error {
	r.buffer.Reset(file)
	r.number, r.cut = 0, false
	head, err := r.buffer.Peek(sniffBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.IndexByte(head, 0) >= 0:
		return errBinary
	case bytes.HasPrefix(head, []byte(byteOrderMark)):
		_, _ = r.buffer.Discard(len(byteOrderMark))
	}
	return nil
}

// next returns a line with its ending, valid until the next call, or io.EOF.
func (r *lineReader) next(ctx context.Context) ([]byte, error) {
	for ctx.Err() == nil {
		line, err := r.buffer.ReadSlice('\n')
		continued := r.cut
		r.cut = errors.Is(err, bufio.ErrBufferFull)
		switch {
		case len(line) == 0, err != nil && !r.cut && !errors.Is(err, io.EOF):
			return nil, err
		case !continued:
			r.number++
			return line, nil
		}
	}
	return nil, context.Cause(ctx)
}

func isBinary(text string) bool { return strings.IndexByte(text[:min(len(text), sniffBytes)], 0) >= 0 }
