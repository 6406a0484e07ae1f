package actors

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

// admissionWindow is how long a submission waits for its coordinator.
const admissionWindow = 20 * time.Second

// admission is a submission that has been checked, on its way to be stored.
type admission struct {
	id      string
	request messages.Submit
	origin  Origin
	named   string // the profile, if the sender named one
	digest  string // of the request as it was sent, if it has an idempotency key
	// rights and shape are those of its [entry].
	rights, shape string
}

// Submit stores a request, and returns the ID of its run.
func (r *Runtime) Submit(ctx context.Context, request messages.Submit) (messages.Accepted, error) {
	return r.Host(ctx, request, Origin{})
}

func (r *Runtime) submit(ctx context.Context, request messages.Submit, origin Origin) (accepted messages.Accepted, err error) {
	request.QueueMode = cmp.Or(request.QueueMode, messages.Collect)
	request.Approvals = cmp.Or(request.Approvals, messages.ApprovalsWait)
	if err := cmp.Or(r.validate(request), r.validatePast(request)); err != nil {
		return accepted, err
	}
	if request.SessionKey, err = r.sessionFor(request); err != nil {
		return accepted, err
	}
	a := admission{id: r.ids.next(r.store), request: request, origin: origin, named: request.AgentID}
	if request.IdempotencyKey != "" {
		// A retry from a script must match a first try from a terminal.
		request.Approvals = ""
		a.digest = digest(request)
		// What was accepted once is replayed, even if it could not be accepted now.
		if use, used, _ := read(r.store, keysTable, request.IdempotencyKey); used {
			return r.resubmit(ctx, a, use)
		}
	}
	if err := cmp.Or(r.store.CheckRoom(), r.inherit(&a.request)); err != nil {
		return accepted, err
	}
	if request, err = r.executor.Prepare(a.request); err != nil {
		return accepted, err
	}
	a.request = request
	a.classify()
	if origin.Lease != nil && !steers(request.QueueMode) {
		r.bind(origin.Lease, a.id)
	}
	return r.deliver(ctx, a)
}

// classify says which other messages this one may share a run with.
func (a *admission) classify() {
	request := a.request
	a.rights = digest(request.Node, request.AgentID, request.ToolPolicy, request.Layers, a.origin.Node, a.origin.Lease != nil)
	if to := request.ReplyTo; to != (messages.Route{}) {
		a.rights = digest(a.rights, to.Chat, to.Audience) // one answer goes to one place
	}
	a.shape = digest(a.rights, request.Model, request.Cwd, request.Approvals, request.ThinkingLevel)
	a.keepApart()
}

// yields reports whether the request is a goal's, which lets people's messages go first.
func (a admission) yields() bool { return hasOrigin(a.request.Origin, goalOrigins) }

// keepApart gives a run of its own to a request that is more than its text, since
// only text is steered or merged, and to a goal's, which no person's message may join.
func (a *admission) keepApart() {
	if len(a.request.Images) == 0 && !a.request.Compact && !a.yields() && !bringsPast(a.request) {
		return
	}
	if a.shape = a.id; steers(a.request.QueueMode) {
		a.request.QueueMode = messages.Collect
	}
	if a.request.Compact || a.yields() {
		a.rights = a.id
	}
}

// inherit fills in what a request leaves to its conversation. A session keeps its
// profile, or its history would reach another's tools and memory. A message that
// steers goes where the active run is.
func (r *Runtime) inherit(request *messages.Submit) error {
	return r.store.View(func(tx *persistence.Tx) error {
		session, _ := sessionsTable.Get(tx, request.SessionKey)
		if request.AgentID = cmp.Or(request.AgentID, session.AgentID); request.Node != "" || !steers(request.QueueMode) {
			return nil
		}
		q, _ := queuesTable.Get(tx, request.SessionKey)
		if active, _ := requestsTable.Get(tx, q.Active.ID); delegated(active.Node) {
			request.Node, request.Cwd, request.Model = active.Node, active.Cwd, active.Model
		}
		return nil
	})
}

func (r *Runtime) deliver(ctx context.Context, a admission) (messages.Accepted, error) {
	address := coordinatorKind + "/" + a.request.SessionKey
	reply, err := r.call(ctx, address, a)
	switch {
	case errors.Is(err, supervisors.ErrUnknown):
		err = messages.Errorf(messages.CodeOutcomeUnknown, "the request may have been stored (%v); `lemon runs show %s` will tell", err, a.id)
	case errors.Is(err, supervisors.ErrNotDelivered):
		err = messages.Errorf(messages.CodeUnavailable, "%s did not take the request; `lemon actor tree` shows its restarts", address)
	}
	accepted, _ := reply.(messages.Accepted)
	return accepted, err
}

// resubmit replays an earlier answer. A run whose command is gone is wanted
// again, which must be stored before its conversation wakes and abandons it.
func (r *Runtime) resubmit(ctx context.Context, a admission, use keyUse) (messages.Accepted, error) {
	accepted, err := use.replay(a)
	if err != nil {
		return accepted, err
	}
	ended := false
	err = r.store.Update(func(tx *persistence.Tx) error {
		rec, _ := runsTable.Get(tx, accepted.RunID)
		if ended = rec.Status.Ended(); rec.Attempt.abandoned(r.boot) {
			for _, rec := range append(rec.descendants(tx), rec) {
				rec.Attempt.OneShot, rec.Attempt.Rescuer = r.ownsItsRuns(), r.boot
				runsTable.Put(tx, rec.RunID, rec)
			}
		}
		return nil
	})
	if err != nil || ended {
		return accepted, err
	}
	return accepted, r.rouse(ctx, accepted.SessionKey)
}

func (r *Runtime) validate(request messages.Submit) error {
	rules := []messages.ApprovalRule{messages.ApprovalsWait, messages.ApprovalsAllow, messages.ApprovalsDeny}
	switch {
	case len(request.Prompt) > r.limits.PromptBytes:
		return messages.Errorf(messages.CodePromptTooLarge,
			"the prompt is %d bytes, over the limit of %d; put the text in a file and name it, or raise [limits] prompt_bytes", len(request.Prompt), r.limits.PromptBytes)
	case strings.TrimSpace(request.Prompt) == "":
		return messages.Errorf(messages.CodeInvalidMessage, "the prompt is empty; say what to do")
	case !slices.Contains(messages.QueueModes(), request.QueueMode):
		return notAmong("queue mode", request.QueueMode, messages.QueueModes())
	case !slices.Contains(rules, request.Approvals):
		return notAmong("approval rule", request.Approvals, rules)
	case len(request.Origin) > 2*maxKeyBytes:
		return messages.Errorf(messages.CodeInvalidMessage, "the origin is %d bytes; use at most %d", len(request.Origin), 2*maxKeyBytes)
	case len(request.IdempotencyKey) > maxKeyBytes:
		return messages.Errorf(messages.CodeInvalidMessage, "the idempotency key is %d bytes; use at most %d", len(request.IdempotencyKey), maxKeyBytes)
	}
	return nil
}

// sessionFor returns the key of a request's session. A new session's key follows
// from the idempotency key, so that a repeat reaches the same coordinator.
func (r *Runtime) sessionFor(request messages.Submit) (string, error) {
	switch {
	case request.SessionKey != "":
		return r.resolveKey(request.SessionKey)
	case request.IdempotencyKey != "":
		return "chat-" + digest(request.IdempotencyKey), nil
	default:
		return "chat-" + strings.ToLower(rand.Text()[:10]), nil
	}
}

func notAmong[T ~string](what string, got T, choices []T) error {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return messages.Errorf(messages.CodeInvalidMessage, "there is no %s %.60q; use one of %s", what, got, strings.Join(names, ", "))
}

func digest(parts ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(parts) // plain structs, into a hash
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
