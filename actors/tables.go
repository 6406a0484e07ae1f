package actors

import (
	"encoding/json"

	"lemon/messages"
	"lemon/persistence"
)

// The store's tables. Their names and JSON are its format.
var (
	runsTable     = persistence.NewTable[record]("runs")              // by run ID
	requestsTable = persistence.NewTable[messages.Submit]("requests") // by run ID, until the receipt
	keysTable     = persistence.NewTable[keyUse]("keys")              // by idempotency key
	receiptsTable = persistence.NewTable[logged]("receipts")          // by ordinal, in the order of ending
	totalsTable   = persistence.NewTable[totals]("totals")            // one row

	queuesTable = persistence.NewTable[queue]("queues") // by session key, while it has work

	sessionsTable  = persistence.NewTable[sessionRecord]("sessions")  // by session key
	tokensTable    = persistence.NewTable[string]("tokens")           // session ID to session key
	historyTable   = persistence.NewTable[json.RawMessage]("history") // by session ID and ordinal
	forgottenTable = persistence.NewTable[bool]("forgotten")          // session IDs whose history is being deleted

	unknownTable = persistence.NewTable[string]("unknown")      // delegated run ID to node, until its fate is known
	fatesTable   = persistence.NewTable[messages.Fate]("fates") // by run ID

	approvalsTable = persistence.NewTable[string]("approvals")      // pending approval ID to run ID
	grantsTable    = persistence.NewTable[messages.Grant]("grants") // by scope and grant ID
)

// record is a run, and what it takes to resume it.
type record struct {
	messages.Run
	Key  string `json:"idempotencyKey,omitempty"`
	Memo string `json:"memo,omitempty"`
	// Wrote is the run's own part of its session's history.
	Wrote span    `json:"wrote,omitzero"`
	Kin   kinship `json:"kin,omitzero"`
	// Attempt is dropped with the receipt.
	Attempt attempt `json:"attempt,omitzero"`
}

// span is the entries of a session from From up to To.
type span struct {
	Session string `json:"sessionId"`
	From    int    `json:"from"`
	To      int    `json:"to"`
}

type attempt struct {
	// Epoch counts the starts. A write under an older one is refused.
	Epoch int `json:"epoch,omitempty"`
	// Boot is the process that last started the run, or else accepted it.
	Boot string `json:"boot,omitempty"`
	// OneShot marks a run that is wanted only while that process lives.
	OneShot bool `json:"oneShot,omitempty"`
	// Rescuer is a later one-shot process that has asked for the run by its key.
	Rescuer    string `json:"rescuer,omitempty"`
	ActiveAtMs int64  `json:"activeAtMs,omitempty"`
	// Leased marks a run that works only under a lease in the process that accepted it.
	Leased bool `json:"leased,omitempty"`
	// Paused marks a run that was stopped in good order.
	Paused bool `json:"paused,omitempty"`
	// Crashes of the run, and Deaths of its process, since it last made progress.
	Crashes int `json:"crashes,omitempty"`
	Deaths  int `json:"deaths,omitempty"`
	// Prompted marks a run whose prompt is in the history.
	Prompted bool `json:"prompted,omitempty"`
	// Intents are the calls that have begun and have no result.
	Intents []messages.Call `json:"intents,omitempty"`
	// Answers holds, for each call that a person has decided on since the last
	// step, why it is refused, or "".
	Answers map[string]string `json:"answers,omitempty"`
	// Terms are a child's. It has made Requests of its model, and may have been
	// Warned that those are enough.
	Terms    terms `json:"terms,omitzero"`
	Requests int   `json:"requests,omitempty"`
	Warned   bool  `json:"warned,omitempty"`
}

type keyUse struct {
	Digest   string            `json:"digest"`
	Accepted messages.Accepted `json:"accepted"`
}

type logged struct {
	RunID string `json:"runId"`
	AtMs  int64  `json:"atMs"`
}

type totals struct {
	// Busy counts the rows of queuesTable.
	Busy int `json:"busy"`
	// Receipts is the newest ordinal in receiptsTable, and Pruned the newest deleted.
	Receipts int `json:"receipts"`
	Pruned   int `json:"pruned"`
}

const totalsKey = "all"

type sessionRecord struct {
	ID          string `json:"sessionId"`
	Entries     int    `json:"entries"`
	CreatedAtMs int64  `json:"createdAtMs"`
	UpdatedAtMs int64  `json:"updatedAtMs"`
	// AgentID is the profile that a request named last.
	AgentID string `json:"agentId,omitempty"`
	// HeldFor is a delegated run that may be working until HeldUntilMs.
	HeldFor     string `json:"heldFor,omitempty"`
	HeldUntilMs int64  `json:"heldUntilMs,omitempty"`
	sessionMarks
}

func historyKey(sessionID string, n int) string { return sessionID + "/" + persistence.Ordinal(n) }

// read returns one row, or the zero value.
func read[T any](store *persistence.Store, table persistence.Table[T], key string) (value T, found bool, err error) {
	err = store.View(func(tx *persistence.Tx) error {
		value, found = table.Get(tx, key)
		return nil
	})
	return value, found, err
}
