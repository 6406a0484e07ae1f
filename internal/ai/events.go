package ai

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
)

const byteOrderMark = "\ufeff"

// ending is how the last payload of a response came.
type ending int

const (
	endedBare  ending = iota // in an event like any other
	endedDone                // as the event [DONE]
	endedPlain               // in no event
)

// events reads the payloads of server-sent events, as servers really send them.
// A payload ends where its JSON does, with or without a blank line. A line of
// JSON that is in no event is a payload too, and all other such text comes last
// as one payload.
type events struct {
	server *server
	lines  *bufio.Scanner

	searched int  // bytes of the unfinished line known to hold no line end
	afterCR  bool // a line feed that comes next ends no line
	started  bool

	data    []byte
	shape   jsonShape // of data
	isError bool      // the event in progress is named "error"
	stray   []byte
	ending  ending // if the payload last returned is the last
}

func newEvents(s *server, body io.Reader) *events {
	e := &events{server: s, lines: bufio.NewScanner(body)}
	const framing = 16 // a byte-order mark, a field name and a line end
	longest := math.MaxInt
	if s.MaxEventBytes > 0 {
		longest = min(s.MaxEventBytes, math.MaxInt-framing) + framing
	}
	e.lines.Buffer(make([]byte, min(1024, longest)), longest)
	e.lines.Split(e.splitLine)
	return e
}

// next returns a payload on one line, valid until the following call. Its error
// is io.EOF or an [*Error].
func (e *events) next() ([]byte, error) {
	e.data, e.shape = nil, jsonShape{}
	for e.lines.Scan() && e.lines.Err() == nil {
		ended := e.take(e.lines.Bytes())
		if err := e.checkLimits(); err != nil {
			return nil, err
		}
		if ended {
			return e.payload()
		}
	}
	switch err := e.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, e.server.tooLarge()
	case err != nil:
		return nil, e.server.networkError(err)
	case len(e.data) == 0 && len(e.stray) > 0:
		e.add(e.stray)
		e.stray, e.ending = nil, endedPlain
		if err := e.checkLimits(); err != nil {
			return nil, err
		}
	case len(e.data) == 0, e.shape.depth > 0:
		return nil, io.EOF
	}
	return e.payload()
}

// take reads one line and reports whether it ends a payload.
func (e *events) take(line []byte) bool {
	if !e.started {
		line, e.started = bytes.TrimPrefix(line, []byte(byteOrderMark)), true
	}
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		e.isError = e.isError && len(e.data) > 0
		return len(e.data) > 0
	}
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimSpace(value)
	switch string(field) {
	case "", "id", "retry":
	case "event":
		e.isError = string(value) == "error"
	case "error": // llama.cpp's own field
		e.isError = true
		fallthrough
	case "data":
		e.add(value)
		if e.ending = endedBare; string(e.data) == "[DONE]" {
			e.ending = endedDone
		}
		return len(e.data) > 0 && e.shape.depth <= 0
	default:
		if len(e.data) == 0 && len(e.stray) == 0 && line[0] == '{' && json.Valid(line) {
			e.add(line)
			e.ending = endedPlain
			return true
		}
		e.stray = append(append(e.stray, line...), ' ')
	}
	return false
}

func (e *events) add(piece []byte) {
	switch e.shape.feed(piece); {
	case len(e.data) > 0:
		e.data = append(append(e.data, ' '), piece...)
	case e.shape.depth > 0:
		e.data = bytes.Clone(piece)
	default: // it is a whole payload, and need not outlive its line
		e.data = piece
	}
}

func (e *events) checkLimits() error {
	if limit := e.server.MaxEventBytes; limit > 0 && max(len(e.data), len(e.stray)) > limit {
		return e.server.tooLarge()
	}
	return e.server.checkNesting(e.shape)
}

func (e *events) payload() ([]byte, error) {
	if e.isError {
		return nil, e.server.refused(0, e.data)
	}
	return e.data, nil
}

// splitLine ends lines at LF, CRLF or CR. It searches each byte once, however
// many reads a long line takes.
func (e *events) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if e.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, e.searched)
	if i := bytes.IndexAny(data[from:], "\r\n"); i >= 0 {
		end := from + i
		e.searched, e.afterCR = 0, data[end] == '\r'
		return end + 1, data[start:end], nil
	}
	if atEOF && len(data) > 0 {
		e.searched = 0
		return len(data), data[start:], nil
	}
	e.searched = len(data)
	return 0, nil, nil
}

func (e *events) ended() ending { return e.ending }

func (e *events) broken() bool {
	err := e.lines.Err()
	return err != nil && !errors.Is(err, bufio.ErrTooLong)
}
