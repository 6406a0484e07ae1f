package controlplane

import (
	"encoding/json"

	"lemon/messages"
)

// RunRef names a run.
type RunRef struct {
	RunID string `json:"runId" doc:"The run."`
	At
}

// At sends a request to another node, which shows only the runs that this one gave it.
type At struct {
	Node string `json:"node,omitempty" doc:"The node to ask. Default: this one."`
}

// Send is a submission, as chat.send takes it.
type Send struct {
	messages.Submit
	Handoff bool `json:"handoff,omitempty" doc:"Give the run to its node for good. The answer's runId is that node's."`
}

// Cancel is a cancellation, as chat.abort takes it.
type Cancel struct {
	messages.Cancel
	At
}

// RunFilter selects the runs of a node.
type RunFilter struct {
	messages.RunFilter
	At
}

// Decide is a decision, as exec.approval.resolve takes it.
type Decide struct {
	messages.Decide
	At
}

// NodeRef names a node.
type NodeRef struct {
	Name string `json:"name" doc:"The node."`
}

// Invitation asks for an invite.
type Invitation struct {
	NodeRef
	Allow       bool `json:"allow,omitempty" doc:"Let the invited node run work on this one."`
	ExpiresInMs int  `json:"expiresInMs,omitempty" doc:"How long the invite works, up to 30 days. Default: an hour."`
}

// Nodes is a list of nodes.
type Nodes struct {
	Nodes []messages.Node `json:"nodes"`
}

// ActorRef names an actor.
type ActorRef struct {
	Address string `json:"address" doc:"The actor, such as coordinator/work."`
}

// Letter is a message for an actor.
type Letter struct {
	ActorRef
	Type    string          `json:"type" doc:"The message's type, such as Submit."`
	Message json.RawMessage `json:"message,omitempty" doc:"Its fields."`
}

// GrantRef names a grant.
type GrantRef struct {
	GrantID string `json:"grantId" doc:"The grant."`
}

// Runs is a list of runs.
type Runs struct {
	Runs []messages.Run `json:"runs"`
}

// Approvals lists what waits for an answer, oldest first, and what is granted.
type Approvals struct {
	Pending []messages.Approval `json:"pending"`
	// Approvals repeats Pending, under the name that some clients read.
	Approvals []messages.Approval `json:"approvals"`
	Grants    []messages.Grant    `json:"grants"`
}

// Resolved answers a decision.
type Resolved struct {
	Resolved bool              `json:"resolved"`
	Outcome  messages.Decision `json:"outcome"`
	Approval messages.Approval `json:"approval"`
}

// Aborted answers a cancellation.
type Aborted struct {
	Aborted bool `json:"aborted"`
	messages.Cancelling
}

// Stop asks a node to stop.
type Stop struct {
	Handover bool `json:"handover,omitempty" doc:"Another node is about to take over, so clients should wait for it."`
}

// Done is the result of a method that has nothing else to say.
type Done struct {
	OK bool `json:"ok"`
}

type none struct{}
