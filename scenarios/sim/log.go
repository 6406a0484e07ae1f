package sim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
)

// Event is something that happened in a game.
type Event struct {
	// Agent is whose world it happened in, in a game that has several.
	Agent   string          `json:"agent_id,omitempty"`
	Kind    string          `json:"kind"`
	Payload json.RawMessage `json:"payload"`
}

// Log takes a game's events. The zero value is ready, and a nil one drops them.
type Log struct {
	// Agent is put on the events that follow. The kernel clears it before each call.
	Agent string
	// Each, if set, is called after each event.
	Each func(Event)

	events []Event
}

// Emit adds an event. Its payload is encoded at once, and must be a JSON object.
func (l *Log) Emit(kind string, payload any) {
	if l == nil {
		return
	}
	encoded, err := json.Marshal(payload)
	if err != nil {
		panic(fmt.Errorf("the event %s: %w", kind, err))
	}
	event := Event{Agent: l.Agent, Kind: kind, Payload: encoded}
	if l.events = append(l.events, event); l.Each != nil {
		l.Each(event)
	}
}

// Events returns those so far.
func (l *Log) Events() []Event { return l.events }

// EncodeEvents returns a log file. Each line has its number, from 0, as ts_ms.
func EncodeEvents(events []Event) []byte {
	size := 0
	for _, e := range events {
		size += len(e.Agent) + len(e.Kind) + len(e.Payload) + 64
	}
	file := make([]byte, 0, size)
	for n, e := range events {
		file = append(e.appendLine(file, n), '\n')
	}
	return file
}

// lines is the [lineSeq] of the log's file.
func (l *Log) lines(yield func(json.RawMessage, error) bool) {
	var line []byte
	for n, e := range l.events {
		if line = e.appendLine(line[:0], n); !yield(line, nil) {
			return
		}
	}
}

func (e Event) appendLine(file []byte, number int) []byte {
	if file = append(file, '{'); e.Agent != "" {
		file = append(appendString(append(file, `"agent_id":`...), e.Agent), ',')
	}
	file = appendString(append(file, `"kind":`...), e.Kind)
	file = append(append(file, `,"meta":{},"payload":`...), e.Payload...)
	return append(strconv.AppendInt(append(file, `,"ts_ms":`...), int64(number), 10), '}')
}

// appendString is for names, which the rules choose from letters, digits and "_".
func appendString(file []byte, name string) []byte { return strconv.AppendQuote(file, name) }

// EncodeJSON returns a .json file of a bundle.
func EncodeJSON(value any) ([]byte, error) {
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return file.Bytes(), err
}

// EncodeLines returns a .jsonl file of a bundle.
func EncodeLines[T any](values []T) ([]byte, error) {
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return nil, err
		}
	}
	return file.Bytes(), nil
}
