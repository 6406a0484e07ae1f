package delegate

import (
	"context"
	"errors"
	"strings"
	"time"

	"lemon/messages"
)

// askTimeout bounds a call that only reads or stores.
const askTimeout = 30 * time.Second

// Remote is another node's runtime, as far as this node may use it.
type Remote struct {
	service *Service
	ctx     context.Context
	node    string
}

// At returns the named node, for calls that end with ctx.
func (s *Service) At(ctx context.Context, node string) Remote { return Remote{s, ctx, node} }

func ask[A any](r Remote, method string, question any) (reply A, err error) {
	ctx, cancel := context.WithTimeout(r.ctx, askTimeout)
	defer cancel()
	stream, err := r.service.Cluster.Call(ctx, r.node, method, 0)
	if err != nil {
		return reply, err
	}
	if tooLarge, unsent := errors.AsType[*messages.Error](stream.Send(question)); unsent {
		return reply, tooLarge
	}
	err = stream.Recv(&reply)
	return reply, r.explain(err)
}

func (r Remote) explain(err error) error {
	if refusal, refused := errors.AsType[*messages.Error](err); refused {
		return onNode(r.node, refusal)
	} else if err == nil {
		return nil
	}
	return messages.Errorf(messages.CodeOutcomeUnknown,
		"the link to node %q broke before it answered; what it has stored goes on, and `lemon runs list --node %s` shows that", r.node, r.node)
}

// Handoff gives a run to the node for good.
func (r Remote) Handoff(request messages.Submit) (messages.Accepted, error) {
	accepted, err := ask[messages.Accepted](r, methodHandoff, request)
	accepted.Node, accepted.SessionKey = r.node, ownKey(accepted.SessionKey)
	return accepted, err
}

// Run returns a run that this node gave to that one.
func (r Remote) Run(id string) (messages.Run, error) {
	run, err := ask[messages.Run](r, methodShow, id)
	r.claim(&run)
	return run, err
}

// Runs lists the runs that this node gave to that one.
func (r Remote) Runs(filter messages.RunFilter) ([]messages.Run, error) {
	runs, err := ask[[]messages.Run](r, methodList, filter)
	for i := range runs {
		r.claim(&runs[i])
	}
	return runs, err
}

// Watch follows such a run to its receipt. Losing the link does not cancel it.
func (r Remote) Watch(ctx context.Context, id string, each func(messages.Event)) (messages.Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := r.service.Cluster.Call(ctx, r.node, methodWatch, 0)
	if err != nil {
		return messages.Run{}, err
	}
	_ = stream.Send(id) // the answer says why
	for {
		var next report
		switch err := stream.Recv(&next); {
		case ctx.Err() != nil:
			return messages.Run{}, ctx.Err()
		case err != nil:
			return messages.Run{}, r.explain(err)
		case next.Receipt != nil:
			r.claim(next.Receipt)
			return *next.Receipt, nil
		case next.Event != nil && each != nil:
			r.claim(next.Event.Run)
			r.claimApproval(next.Event.Approval)
			each(*next.Event)
		}
	}
}

// Cancel cancels such runs.
func (r Remote) Cancel(_ context.Context, request messages.Cancel) (messages.Cancelling, error) {
	return ask[messages.Cancelling](r, methodCancel, request)
}

// Approvals lists what such runs wait for.
func (r Remote) Approvals() ([]messages.Approval, error) {
	pending, err := ask[[]messages.Approval](r, methodApprovals, true)
	for i := range pending {
		r.claimApproval(&pending[i])
	}
	return pending, err
}

// Decide answers one of those approvals.
func (r Remote) Decide(decision messages.Decide) (messages.Approval, error) {
	approval, err := ask[messages.Approval](r, methodDecide, decision)
	r.claimApproval(&approval)
	return approval, err
}

// Tree returns the node's supervision tree.
func (r Remote) Tree() (messages.Actor, error) { return ask[messages.Actor](r, methodTree, true) }

// claim names the node in a run, which to that node is local.
func (r Remote) claim(run *messages.Run) {
	if run != nil {
		if run.Node, run.SessionKey = r.node, ownKey(run.SessionKey); run.WaitingFor != nil {
			r.claimApproval(run.WaitingFor.Approval)
		}
	}
}

func (r Remote) claimApproval(approval *messages.Approval) {
	if approval != nil {
		approval.Node, approval.SessionKey = r.node, ownKey(approval.SessionKey)
	}
}

// ownKey returns a session's key without the scope that the other node gave it.
func ownKey(key string) string {
	parts := strings.SplitN(key, ":", 3)
	return parts[len(parts)-1]
}
