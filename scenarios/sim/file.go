package sim

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"math"
)

// A file is one of a bundle's. The zero value is one that is missing, and reads as empty.
type file struct {
	sum  string
	size int64
	data []byte
	// again is set in place of data. It passes the file to use, from the disk, and
	// fails unless use has read all that was hashed, and nothing else.
	again func(use func(io.Reader) error) error
}

func inMemory(data []byte) file { return file{sum: hash(data), size: int64(len(data)), data: data} }

func (f file) whole() ([]byte, error) {
	if f.again == nil {
		return f.data, nil
	}
	data := make([]byte, f.size)
	err := f.again(func(stream io.Reader) error {
		_, err := io.ReadFull(stream, data)
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

// A lineSeq is the lines of a .jsonl file that are not blank. Each is good only until
// the next. An error comes last, and disowns the lines before it.
type lineSeq = iter.Seq2[json.RawMessage, error]

func (f file) lines(yield func(json.RawMessage, error) bool) {
	wanted := true
	scan := func(stream io.Reader) error {
		lines := bufio.NewScanner(stream)
		lines.Buffer(make([]byte, min(f.size+1, 64<<10)), math.MaxInt)
		for wanted && lines.Scan() {
			if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
				wanted = yield(line, nil)
			}
		}
		return lines.Err()
	}
	if f.again == nil {
		_ = scan(bytes.NewReader(f.data)) // memory gives no error
	} else if err := f.again(scan); err != nil && wanted {
		yield(nil, err)
	}
}

func (f file) countLines() (count int, err error) {
	for _, err := range f.lines {
		if err != nil {
			return 0, err
		}
		count++
	}
	return count, nil
}
