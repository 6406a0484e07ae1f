package actors

import (
	"encoding/json"
	"iter"

	"lemon/messages"
	"lemon/persistence"
)

// Receipt is a row of the log of receipts.
type Receipt struct {
	messages.Run
	// Ordinal counts from 1, in the order in which runs ended.
	Ordinal int
	// History yields the entries that the run itself stored, as far as its session
	// is still kept. It is valid for as long as the transaction is.
	History iter.Seq[json.RawMessage]
}

// Receipts yields the receipts that are kept, past the ordinal after. A follower
// that stores its last ordinal with what it made of them takes each exactly once.
func Receipts(tx *persistence.Tx, after int) iter.Seq[Receipt] {
	return func(yield func(Receipt) bool) {
		counts, _ := totalsTable.Get(tx, totalsKey)
		for n := max(after, counts.Pruned) + 1; n <= counts.Receipts; n++ {
			row, _ := receiptsTable.Get(tx, persistence.Ordinal(n))
			rec, found := runsTable.Get(tx, row.RunID)
			if found && !yield(Receipt{Run: rec.Run, Ordinal: n, History: rec.Wrote.entries(tx)}) {
				return
			}
		}
	}
}

func (s span) entries(tx *persistence.Tx) iter.Seq[json.RawMessage] {
	return func(yield func(json.RawMessage) bool) {
		for n := s.From; n < s.To; n++ {
			if entry, found := historyTable.Get(tx, historyKey(s.Session, n)); found && !yield(entry) {
				return
			}
		}
	}
}
