package messages

import "encoding/json"

// Inspect asks an actor for its state.
type Inspect struct{}

// History asks a session for its newest entries, which come oldest first.
type History struct {
	Limit int `json:"limit,omitempty" doc:"At most this many, up to 1000. Default: 20."`
}

// Actor is a place in a node's supervision tree.
type Actor struct {
	Address string `json:"address"`
	// Kind is "supervisor", or the address up to its first "/".
	Kind string `json:"kind"`
	// Restarts counts a worker's own, and for a supervisor all those below it.
	Restarts    int   `json:"restarts"`
	Mailbox     int   `json:"mailbox"`
	StartedAtMs int64 `json:"startedAtMs"`
	// LastExit is why the start before this one ended.
	LastExit string  `json:"lastExit,omitempty"`
	Children []Actor `json:"children"`
}

// Trace is something that happened to an actor.
type Trace struct {
	AtMs    int64  `json:"atMs"`
	Address string `json:"address"`
	// Event is "listening" at first, then "started", "restarted", "exited", "handled", or
	// "dropped" when the reader fell behind and missed some.
	Event string `json:"event"`
	// Type names a handled message. Those that only actors send are in lower
	// case, and have no Message or Reply.
	Type    string          `json:"type,omitempty"`
	Message json.RawMessage `json:"message,omitempty"`
	Reply   json.RawMessage `json:"reply,omitempty"`
	// Error is why the message failed, why the actor exited or, for a restart,
	// why the start before ended.
	Error  string `json:"error,omitempty"`
	TookUs int64  `json:"tookUs,omitempty"`
}
