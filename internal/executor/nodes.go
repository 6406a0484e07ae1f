package executor

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"lemon/actors"
	"lemon/internal/delegate"
	"lemon/messages"
)

// childWait is how long a cancelled run waits for its child to stop.
const childWait = 4500 * time.Millisecond

// nodes is [tools.Nodes] for one job.
type nodes struct {
	*delegate.Service
	job    *actors.Job
	layers []messages.ToolPolicy
}

func (n nodes) List() []messages.Node { return n.Cluster.Nodes() }

func (n nodes) Delegate(ctx context.Context, request messages.Submit, continued bool) (run messages.Run, err error) {
	if request.Node == n.Cluster.Name() {
		return run, messages.Errorf(messages.CodeUsage, "%q is this node; do the task yourself, or name another", request.Node)
	}
	request.SessionKey, request.Layers, request.Approvals = n.childKey(request.Node, continued), n.layers, n.job.Request.Approvals
	accepted, err := n.Runtime.Host(ctx, request, actors.Origin{Parent: n.job.ID})
	if err != nil {
		return run, err
	}
	// The slot is wanted back only to go on, and the loop sees for itself if it cannot.
	_ = n.job.Lend(ctx, func() {
		if run, err = n.follow(ctx, accepted.RunID); err != nil {
			run, err = n.stop(ctx, accepted.RunID)
		}
	})
	run.RunID = accepted.RunID
	return run, err
}

// childKey names a child's session, which is never its parent's.
func (n nodes) childKey(node string, continued bool) string {
	parent := n.job.Request.SessionKey
	if len(parent) > 128 {
		sum := sha256.Sum256([]byte(parent))
		parent = hex.EncodeToString(sum[:16])
	}
	if continued {
		return "sub:" + parent + ":" + node
	}
	return "sub:" + parent + ":" + strings.ToLower(rand.Text()[:8])
}

// follow shows the parent's watchers what the child does, and asks. What it says
// is for the parent's model.
func (n nodes) follow(ctx context.Context, id string) (messages.Run, error) {
	var pending *messages.Approval
	run, err := n.Runtime.Watch(ctx, id, func(event messages.Event) {
		if event.Approval != nil {
			if pending = nil; event.Type == messages.EventApprovalRequested {
				pending = event.Approval
			}
		}
		if event.Call != nil || event.Approval != nil || event.Workspace != nil || event.Type == messages.EventNotice {
			n.job.Emit(event)
		}
	})
	if pending != nil {
		// The parent goes on, and its watchers must not be asked what no longer matters.
		n.job.Emit(messages.Event{Type: messages.EventApprovalResolved, Approval: pending, Decision: messages.Deny})
	}
	return run, err
}

func (n nodes) stop(ended context.Context, id string) (messages.Run, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ended), childWait)
	defer cancel()
	_, err := n.Runtime.Cancel(ctx, messages.Cancel{RunID: id})
	if _, cancelled := errors.AsType[*messages.Error](context.Cause(ended)); err != nil || !cancelled {
		return messages.Run{}, errors.Join(context.Cause(ended), err, errors.New("the child run is left to stop"))
	}
	return n.Runtime.Watch(ctx, id, nil)
}
