package actors

import (
	"cmp"
	"slices"
	"strings"

	"lemon/messages"
	"lemon/persistence"
)

// Run returns a run as it stands.
func (r *Runtime) Run(id string) (messages.Run, error) {
	r.reap()
	return r.current(id)
}

func (r *Runtime) current(id string) (messages.Run, error) {
	state, err := r.runState(clip(id, maxKeyBytes))
	return state.Run, storeError(err)
}

// Memo returns what a run was submitted with as [messages.Submit.Memo].
func (r *Runtime) Memo(id string) (string, error) {
	rec, _, err := read(r.store, runsTable, clip(id, maxKeyBytes))
	return rec.Memo, storeError(err)
}

// Runs lists runs, newest first.
func (r *Runtime) Runs(filter messages.RunFilter) (runs []messages.Run, err error) {
	r.reap()
	if filter.SessionKey != "" {
		if filter.SessionKey, err = r.resolveKey(filter.SessionKey); err != nil {
			return nil, err
		}
	}
	runs = []messages.Run{}
	err = r.store.View(func(tx *persistence.Tx) error {
		if _, found := runsTable.Get(tx, clip(filter.Before, maxKeyBytes)); filter.Before != "" && !found {
			return noSuchRun(filter.Before)
		}
		ids := runsTable.Keys(tx, persistence.Range{After: filter.Before, Reverse: true})
		if filter.Active {
			ids = slices.Values(unfinished(tx, filter.Before))
		}
		wanted := sketchOfFilter(filter)
		for id := range ids {
			// With SinceMs, only a record can say where to stop.
			if filter.SinceMs == 0 && r.sketches.ruleOut(id, wanted) {
				continue
			}
			rec, _ := runsTable.Get(tx, id)
			if rec.AcceptedAtMs < filter.SinceMs {
				break
			}
			if !selects(filter, &rec.Run) {
				r.sketches.keep(&rec.Run, r.limits.MaxReceipts)
				continue
			}
			if runs = append(runs, show(tx, rec)); len(runs) == pageSize(filter.Limit) {
				break
			}
		}
		return nil
	})
	return runs, storeError(err)
}

// unfinished returns the runs that have no receipt, newest first.
func unfinished(tx *persistence.Tx, before string) []string {
	var ids []string
	for _, q := range queuesTable.Scan(tx, persistence.Range{}) {
		ids = append(ids, q.ids()...)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return before != "" && id >= before })
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids
}

// show returns a run with what it shares with the run that answers for it.
func show(tx *persistence.Tx, rec record) messages.Run {
	if !rec.Status.Ended() {
		q, _ := queuesTable.Get(tx, rec.SessionKey)
		if rec.MergedInto = q.host(rec.RunID); rec.WaitingFor == nil {
			rec.WaitingFor = rec.waitOfKin(tx)
		}
	}
	if rec.MergedInto != "" {
		if host, found := runsTable.Get(tx, rec.MergedInto); found {
			rec.Status, rec.Answer, rec.WaitingFor, rec.UncertainCalls = host.Status, host.Answer, host.WaitingFor, host.UncertainCalls
		}
	}
	if rec.Status == messages.OutcomeUnknown {
		if fate, known := fatesTable.Get(tx, cmp.Or(rec.MergedInto, rec.RunID)); known {
			rec.Fate = &fate
		}
	}
	return rec.Run
}

func noSuchRun(id string) error {
	return messages.Errorf(messages.CodeNotFound, "there is no run %.60q; `lemon runs list` shows those that are kept", id)
}

func selects(filter messages.RunFilter, run *messages.Run) bool {
	return cmp.Or(filter.SessionKey, run.SessionKey) == run.SessionKey && cmp.Or(filter.Cwd, run.Cwd) == run.Cwd &&
		cmp.Or(filter.From, run.From) == run.From && cmp.Or(filter.Parent, run.Parent) == run.Parent &&
		hasOrigin(run.Origin, filter.Origin) && (!filter.Children || run.Parent != "")
}

// The origins whose runs are treated apart: a goal's yield to people, and a peer's
// are not covered by the owner's lasting grants.
const (
	goalOrigins = "goal/"
	peerOrigins = "a2a/"
)

func hasOrigin(origin, wanted string) bool {
	return wanted == "" || origin == wanted || strings.HasSuffix(wanted, "/") && strings.HasPrefix(origin, wanted)
}
