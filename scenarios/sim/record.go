package sim

import (
	"cmp"
	"encoding/json"
)

// Record is the least that the transcript of a model's decision holds. A player
// may add fields at any depth, and calls that were said but never made.
type Record struct {
	// Model is the seat's name.
	Model    string    `json:"model"`
	Messages []Message `json:"messages"`
}

// Message is one message of a [Record].
type Message struct {
	Calls []SaidCall `json:"calls,omitempty"`
}

// SaidCall has its arguments as the text that was written, which need not be JSON.
type SaidCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Record returns that of the calls so far.
func (d *Decision) Record() Record {
	return Record{Model: d.player, Messages: []Message{{Calls: d.said}}}
}

// lacks returns the first of the calls that the record does not hold, in order.
func (r Record) lacks(calls []Call) (Call, bool) {
	for _, message := range r.Messages {
		for _, said := range message.Calls {
			if len(calls) > 0 && said.is(calls[0]) {
				calls = calls[1:]
			}
		}
	}
	if len(calls) > 0 {
		return calls[0], true
	}
	return Call{}, false
}

func (s SaidCall) is(call Call) bool {
	if call.Malformed {
		return Compare(readCall(s.Name, []byte(s.Arguments), maxArgumentBytes), call) == nil
	}
	// Mending its UTF-8 may have made the text longer than it was.
	return Compare(readCall(s.Name, []byte(s.Arguments), len(s.Arguments)), call) == nil
}

// checkPlayers requires each decision to be of the player that its seat names:
// that of a script is its strategy's, and that of a model has a [Record].
func (g *game) checkPlayers(bundle *Bundle, seats []Seat) error {
	faults, err := g.readTranscripts(bundle.files[transcriptsName], seats)
	if err != nil {
		return err
	}
	for _, seat := range holders(seats...) {
		if !seat.knownKind() {
			return invalidf("%s: there is no player of the kind %.20q", configName, seat.Kind)
		}
	}
	for _, a := range g.actions {
		seat := holder(seats, a.Seat, a.Turn)
		switch fault, recorded := faults[a.Turn]; {
		case (a.Usage == nil) != (seat.Kind == Scripted):
			return mismatchf("%s says that %s is %.20s, but decision %d is not", configName, seat.ID, seat.Kind, a.Turn)
		case seat.Kind != Model:
		case !recorded:
			return mismatchf("%s has nothing of decision %d, which a model made", transcriptsName, a.Turn)
		case fault != nil:
			return fault
		}
	}
	return g.strayed
}

// readTranscripts returns, for each turn of a model that has a record, what is wrong with it.
func (g *game) readTranscripts(transcripts file, seats []Seat) (map[int]error, error) {
	faults, at := map[int]error{}, 0
	for line, err := range transcripts.lines {
		if err != nil {
			return nil, err
		}
		var t struct {
			Turn   int
			Seat   string
			Record json.RawMessage
		}
		err := json.Unmarshal(line, &t)
		if seat := holder(seats, t.Seat, t.Turn); err == nil && t.Record != nil && seat.Kind == Model {
			var record Record
			err = json.Unmarshal(t.Record, &record)
			if t.Turn > 0 && t.Turn <= len(g.actions) && g.actions[t.Turn-1].Seat == t.Seat {
				faults[t.Turn] = record.check(seat, g.actions[t.Turn-1])
			}
		}
		if err != nil {
			return nil, invalidf("%s cannot be read: %v", lineName(transcriptsName, at), err)
		}
		at++
	}
	return faults, nil
}

func (r Record) check(seat Seat, a action) error {
	if r.Model != seat.Name {
		return mismatchf("%s says that %s is %.80q, but %s has decision %d from %.80q", configName, seat.ID, seat.Name, transcriptsName, a.Turn, r.Model)
	}
	if call, lacking := r.lacks(a.Calls); lacking {
		return mismatchf("%s: decision %d lacks the call %.200s, which %s has", transcriptsName, a.Turn, encoded(call), actionsName)
	}
	return nil
}

// heldTo notes the first decision that is not the one which its strategy has due.
func (d *deciding) heldTo(strategy string, due []Call, end string) {
	if d.over { // the rest were never made
		due = due[:min(len(due), len(d.action.Calls))]
	}
	if diff := cmp.Or(Compare(d.action.Calls, append([]Call{}, due...)), Compare(end, "")); diff != nil {
		d.strayed = mismatchf("%s says that %s plays %s, but decision %d has %s where that strategy has %s",
			configName, d.turn.Seat, strategy, d.action.Turn, diff.A, diff.B)
	}
}
