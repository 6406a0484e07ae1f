package actors

import (
	"context"
	"errors"
	"time"

	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

const (
	tidyEvery = time.Minute
	// Sessions are swept on one round in so many, since all must be read.
	roundsPerSessionSweep = 60
)

// janitor is the actor at "store". It applies retention and frees space.
type janitor struct {
	*Runtime
	rounds  int
	trouble error // of the last round
}

type tidied struct{ err error }

type storeState struct {
	Format   int    `json:"format"`
	Busy     int    `json:"conversationsWithWork"`
	Receipts int    `json:"receipts"`
	Trouble  string `json:"trouble,omitempty"`
}

func (j *janitor) Start(ctx *supervisors.Context) error {
	ctx.Self().Send(wake{})
	return nil
}

func (j *janitor) Receive(ctx *supervisors.Context, message any) (any, error) {
	switch message := message.(type) {
	case wake:
		round := j.rounds
		ctx.Go(func(life context.Context) any { return tidied{j.tidy(life, round)} })
	case tidied:
		// A failure here, such as a full disk, must not take the node down.
		j.rounds, j.trouble = j.rounds+1, message.err
		ctx.After(tidyEvery, wake{})
	case messages.Inspect:
		counts, _, err := read(j.store, totalsTable, totalsKey)
		state := storeState{Format: j.store.Format(), Busy: counts.Busy, Receipts: counts.Receipts - counts.Pruned}
		if trouble := errors.Join(j.trouble, j.store.CheckRoom()); trouble != nil {
			state.Trouble = trouble.Error()
		}
		return state, err
	}
	return nil, nil
}

func (r *Runtime) tidy(ctx context.Context, round int) error {
	err := r.pruneReceipts(ctx, nowMs())
	if r.limits.KeepSessions > 0 && round%roundsPerSessionSweep == 0 {
		err = errors.Join(err, r.pruneSessions(ctx, nowMs()))
	}
	if round > 0 {
		err = errors.Join(err, r.store.Collect())
	}
	return err
}

func (r *Runtime) pruneReceipts(ctx context.Context, nowMs int64) error {
	counts, _, err := read(r.store, totalsTable, totalsKey)
	if err != nil || counts.Pruned == counts.Receipts {
		return err
	}
	from := persistence.Range{After: persistence.Ordinal(counts.Pruned)}
	return receiptsTable.Sweep(ctx, r.store, from, func(tx *persistence.Tx, key string, receipt logged) persistence.Verdict {
		counts, _ := totalsTable.Get(tx, totalsKey)
		if counts.Receipts-counts.Pruned <= r.limits.MaxReceipts && nowMs-receipt.AtMs <= r.limits.KeepReceipts.Milliseconds() {
			return persistence.Finish
		}
		rec, _ := runsTable.Get(tx, receipt.RunID)
		if rec.Key != "" {
			keysTable.Delete(tx, rec.Key)
		}
		if rec.Status == messages.OutcomeUnknown {
			unknownTable.Delete(tx, rec.RunID)
			fatesTable.Delete(tx, rec.RunID)
		}
		runsTable.Delete(tx, receipt.RunID)
		receiptsTable.Delete(tx, key)
		counts.Pruned++
		totalsTable.Put(tx, totalsKey, counts)
		return persistence.Continue
	})
}

// pruneSessions forgets each unused session in one step, and then deletes the
// histories, which may take many.
func (r *Runtime) pruneSessions(ctx context.Context, nowMs int64) error {
	err := sessionsTable.Sweep(ctx, r.store, persistence.Range{}, func(tx *persistence.Tx, key string, session sessionRecord) persistence.Verdict {
		if _, hasWork := queuesTable.Get(tx, key); !hasWork && nowMs-session.UpdatedAtMs > r.limits.KeepSessions.Milliseconds() {
			sessionsTable.Delete(tx, key)
			tokensTable.Delete(tx, session.ID)
			forgottenTable.Put(tx, session.ID, true)
			for grant := range grantsTable.Keys(tx, grantsIn(scopeOf(messages.ApproveSession, messages.Approval{SessionKey: key}))) {
				grantsTable.Delete(tx, grant)
			}
		}
		return persistence.Continue
	})
	for more := true; more && err == nil && ctx.Err() == nil; {
		err = r.store.Update(func(tx *persistence.Tx) error {
			more = deleteForgotten(tx)
			return nil
		})
	}
	return err
}

// deleteForgotten deletes some forgotten history, and reports whether there may be more.
func deleteForgotten(tx *persistence.Tx) bool {
	budget := 1000
	for id := range forgottenTable.Keys(tx, persistence.Range{}) {
		for key := range historyTable.Keys(tx, persistence.Range{Prefix: id + "/"}) {
			if historyTable.Delete(tx, key); budget == 0 {
				return true
			}
			budget--
		}
		if forgottenTable.Delete(tx, id); budget == 0 {
			return true
		}
		budget--
	}
	return false
}
