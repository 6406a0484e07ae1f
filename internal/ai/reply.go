package ai

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

const (
	// maxReplyBytes bounds the events of one reply, taken together.
	maxReplyBytes = 256 << 20
	maxCalls      = 1024
	maxParts      = 4 * maxCalls
)

// reader understands the events of one protocol.
type reader interface {
	// read adds a payload to the reply.
	read(payload []byte) error
	// content returns what was read, in order.
	content() []*part
}

// reply gathers the events of one response into a message.
type reply struct {
	*attempt
	emit func(Delta)

	parts  []*part
	usage  Usage
	finish string // the reason, in the protocol's words
	served string

	size    int
	moved   bool   // the latest event was real: it moved the reply on
	begun   bool   // a real event has come
	musing  bool   // the model is thinking, and may show nothing of it for long
	whole   bool   // the reply came in one piece, not as a stream
	settled bool   // the latest real event had a finish reason
	done    bool   // nothing more will come
	foreign []byte // the latest payload that was no event, which may say why the reply ended
}

// part is a block that is still arriving.
type part struct {
	kind     string    // the Type of its block
	index    int       // by which events refer to it
	pieces   []string  // of text, thinking or arguments
	shape    jsonShape // of arguments
	id, name string
	echo     echo
}

// text copies nothing if it came in one piece.
func (p *part) text() string { return strings.Join(p.pieces, "") }

func (r *reply) content() []*part { return r.parts }

// decode reads an event. A field of an unexpected type is left empty, since a
// protocol may gain events that use its name in another way.
func (r *reply) decode(payload []byte, event any) error {
	err := json.Unmarshal(payload, event)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped && payload[0] == '{' {
		return r.unreadable(payload)
	}
	return nil
}

func (r *reply) unreadable(payload []byte) error {
	return r.transient(CodeFailed, "sent an unreadable event (%s); try again", r.quote(string(payload)))
}

func (r *reply) move() { r.moved, r.begun, r.musing, r.foreign = true, true, false, nil }

// settle notes why the reply ends, if reason says.
func (r *reply) settle(reason string) {
	if reason != "" && (!r.settled || reason != r.finish) {
		r.move()
		r.finish, r.settled = reason, true
	}
}

// partAt returns the latest part of a kind with an index, and begins one if there is none.
func (r *reply) partAt(index int, kind string) (*part, error) {
	for _, p := range slices.Backward(r.parts) {
		if p.index == index && p.kind == kind {
			return p, nil
		}
	}
	return r.begin(index, kind)
}

func (r *reply) begin(index int, kind string) (*part, error) {
	if len(r.parts) == maxParts {
		return nil, r.fail(CodeFailed, "sent more than %d blocks in one reply; ask for less at a time", maxParts)
	}
	p := &part{kind: kind, index: index}
	r.parts = append(r.parts, p)
	if kind == ThinkingBlock {
		r.muse()
	}
	return p, nil
}

func (r *reply) muse() {
	r.move()
	r.musing = true
}

// beginCall adds a tool call, with as much of its arguments as has come.
func (r *reply) beginCall(index int, id, name, arguments string) (*part, error) {
	p, err := r.begin(index, ToolCallBlock)
	if err != nil {
		return nil, err
	}
	p.id, p.name = id, name
	if r.move(); name != "" {
		r.emit(Delta{Tool: name})
	}
	return p, r.extend(p, arguments)
}

// add is extend for the part at an index.
func (r *reply) add(index int, kind, piece string) error {
	if piece == "" {
		return nil
	}
	p, err := r.partAt(index, kind)
	if err != nil {
		return err
	}
	return r.extend(p, piece)
}

// extend adds a piece to a part, and emits it.
func (r *reply) extend(p *part, piece string) error {
	if piece == "" {
		return nil
	}
	r.move()
	p.pieces = append(p.pieces, piece)
	switch p.kind {
	case TextBlock:
		r.emit(Delta{Text: piece})
	case ThinkingBlock:
		r.emit(Delta{Thinking: piece})
	default:
		p.shape.feed([]byte(piece))
	}
	return r.checkNesting(p.shape)
}

// sign adds to the signature, or the sealed form, of the thinking at an index.
func (r *reply) sign(index int, signature, sealed string) error {
	if signature+sealed == "" {
		return nil
	}
	p, err := r.partAt(index, ThinkingBlock)
	if err == nil {
		r.move()
		p.echo.Signature += signature
		p.echo.Sealed += sealed
	}
	return err
}

// cachedWithin makes the usage of a protocol that counts cached tokens as input too.
func cachedWithin(input, output, read, written float64) Usage {
	usage := Usage{Output: int(max(output, 0)), CacheRead: int(max(read, 0)), CacheWrite: int(max(written, 0))}
	usage.Input = max(int(input)-usage.CacheRead-usage.CacheWrite, 0)
	return usage
}
