package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"lemon/messages"
)

// ErrBroken means that a call ended without the other side's word: its link is
// gone, it was cancelled, or a frame made no sense.
var ErrBroken = errors.New("the link broke")

// Stream is one call: JSON frames both ways. Send is safe for concurrent use,
// and Recv is for one goroutine.
type Stream struct {
	raw interface {
		SendMsg(any) error
		RecvMsg(any) error
	}
	limit   int
	sending sync.Mutex
}

// envelope is a frame: a value, or the error with which the call ends.
type envelope[B any] struct {
	Body  B               `json:"body,omitzero"`
	Error *messages.Error `json:"error,omitempty"`
}

// Send sends a value. A [*messages.Error] means that it is too large, and that
// nothing was sent.
func (s *Stream) Send(value any) error { return s.send(envelope[any]{Body: value}) }

func (s *Stream) send(frame envelope[any]) error {
	data, err := json.Marshal(frame)
	if err != nil {
		return messages.AsError(err)
	}
	if len(data) > s.limit {
		return messages.Errorf(messages.CodePromptTooLarge,
			"%d bytes are too many to send between nodes, whose limit is %d; put the text in a file, or raise [limits] frame_bytes on both", len(data), s.limit)
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	if s.raw.SendMsg(&data) != nil {
		return ErrBroken
	}
	return nil
}

// Recv decodes the next frame into value. It fails with the other side's
// [*messages.Error], with io.EOF if that has finished, or with [ErrBroken].
func (s *Stream) Recv(value any) error {
	var data []byte
	if err := s.raw.RecvMsg(&data); errors.Is(err, io.EOF) {
		return io.EOF
	} else if err != nil {
		return ErrBroken
	}
	var frame envelope[json.RawMessage]
	err := json.Unmarshal(data, &frame)
	if err == nil && frame.Error != nil {
		return frame.Error
	}
	if err != nil || json.Unmarshal(frame.Body, value) != nil {
		return errMalformed
	}
	return nil
}

var errMalformed = fmt.Errorf("%w: a frame was malformed", ErrBroken)

// bytesCodec has gRPC carry frames as they are.
type bytesCodec struct{}

func (bytesCodec) Name() string { return "json" }

func (bytesCodec) Marshal(frame any) ([]byte, error) { return *frame.(*[]byte), nil }

func (bytesCodec) Unmarshal(data []byte, frame any) error {
	*frame.(*[]byte) = data
	return nil
}
