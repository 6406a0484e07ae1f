// Package delegate runs work on other nodes, and for them.
//
// A delegated run is two ordinary runs and one call between them. The source's
// run waits on the call, and is never started twice. The destination's run is
// bound to the call, and is cancelled when that ends for any reason. So if the
// source has no receipt from the destination, it knows that the work will stop
// within a lease, and says that the outcome is unknown.
//
// A run that is handed off is only the destination's, and is bound to nothing.
package delegate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"lemon/actors"
	"lemon/cluster"
	"lemon/messages"
)

// Service is both ends of delegation on one node.
type Service struct {
	Cluster *cluster.Cluster
	Runtime *actors.Runtime
	// Patience is how long an accepted run waits for its node to be online again.
	Patience time.Duration
	// Unknown holds a token when a run's outcome has become unknown.
	Unknown chan struct{}
}

// The calls between nodes. Their frames' JSON is the link's protocol.
const (
	methodRun       = "Run"
	methodFate      = "Fate"
	methodHandoff   = "Handoff"
	methodShow      = "Show"
	methodList      = "List"
	methodWatch     = "Watch"
	methodCancel    = "Cancel"
	methodApprovals = "Approvals"
	methodDecide    = "Decide"
	methodTree      = "Tree"
)

// order opens a Run.
type order struct {
	RunID   string          `json:"runId"`
	Request messages.Submit `json:"request"`
}

// command is a later frame of the source. One field is set.
type command struct {
	Cancel bool             `json:"cancel,omitempty"`
	Steer  *order           `json:"steer,omitempty"`
	Decide *messages.Decide `json:"decide,omitempty"`
}

// report is a frame of the destination. One field is set, and a receipt is last.
type report struct {
	Event *messages.Event `json:"event,omitempty"`
	// Took acknowledges a steering message, by the source's ID for it.
	Took    string        `json:"took,omitempty"`
	Receipt *messages.Run `json:"receipt,omitempty"`
}

// Serve answers a call from another node.
func (s *Service) Serve(ctx context.Context, call *cluster.Call) error {
	g := guest{s.Runtime, call.From, call.Identity[:12]}
	switch call.Method {
	case methodRun:
		return g.serveRun(ctx, call)
	case methodWatch:
		return g.serveWatch(ctx, call)
	case methodFate:
		return answer(ctx, call, g.fate)
	case methodHandoff:
		return answer(ctx, call, g.handoff)
	case methodShow:
		return answer(ctx, call, g.show)
	case methodList:
		return answer(ctx, call, g.list)
	case methodCancel:
		return answer(ctx, call, g.cancel)
	case methodApprovals:
		return answer(ctx, call, g.approvals)
	case methodDecide:
		return answer(ctx, call, g.decide)
	case methodTree:
		return answer(ctx, call, g.tree)
	}
	return messages.Errorf(messages.CodeLinkVersion, "node %q does not know the call %.40q; upgrade it", s.Cluster.Name(), call.Method)
}

func answer[Q, A any](ctx context.Context, call *cluster.Call, handle func(context.Context, Q) (A, error)) error {
	var question Q
	if err := call.Recv(&question); err != nil {
		return err
	}
	reply, err := handle(ctx, question)
	if err != nil {
		return err
	}
	return call.Send(reply)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
