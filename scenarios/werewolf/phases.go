package werewolf

import (
	"fmt"

	"lemon/scenarios/internal/social"
	"lemon/scenarios/sim"
)

type ballot struct {
	Day    int           `json:"day"`
	Runoff bool          `json:"runoff"`
	Votes  []social.Vote `json:"votes"`
}

func (w *world) begin(phase string, order social.Order, log *sim.Log) {
	w.Phase, w.Queue = phase, order
	log.Emit("phase_changed", sim.Args{"phase": phase, "day_number": w.Day})
}

// advance begins the next phase once everybody has acted in this one.
func (w *world) advance(log *sim.Log) {
	if len(w.Queue) > 0 {
		return
	}
	switch w.Phase {
	case packTalk:
		// Everybody acts, and by seat, so that a turn's number gives no role away.
		w.begin(night, w.living(), log)
	case night:
		w.dawn(log)
	case lastWordsNight:
		w.morning(log)
	case meeting:
		w.discuss(discussion, log)
	case discussion, runoffTalk:
		w.endRound(log)
	case voting, runoffVoting:
		w.count(log)
	case lastWordsVote:
		w.dusk(log)
	}
}

// dusk begins the next night, unless the game is over.
func (w *world) dusk(log *sim.Log) {
	if w.Finalists = nil; w.victor() != "" || w.Day == lastDay {
		w.end(log)
		return
	}
	w.Day++
	w.begin(packTalk, w.living(wolf), log)
}

func (w *world) morning(log *sim.Log) {
	if w.Rounds = 1; len(w.living()) >= 5 {
		w.Rounds = 2
	}
	if !w.Story {
		w.discuss(discussion, log)
		return
	}
	w.happen(log)
	w.findItem(log)
	w.begin(meeting, w.pairUp(), log)
}

// speakers starts a seat later with each day and each round.
func (w *world) speakers(round int) social.Order { return social.Rotated(w.living(), w.Day+round-2) }

func (w *world) discuss(phase string, log *sim.Log) {
	w.Round = 1
	w.begin(phase, w.speakers(1), log)
}

func (w *world) endRound(log *sim.Log) {
	w.postLetters()
	switch {
	case w.Round < w.Rounds:
		w.Round++
		w.Queue = w.speakers(w.Round)
	case w.Phase == discussion:
		w.begin(voting, w.speakers(1), log)
	default:
		w.begin(runoffVoting, w.speakers(1), log)
	}
}

func (w *world) count(log *sim.Log) {
	tally := social.NewTally(w.Votes)
	out := tally.Majority(len(w.Votes))
	w.Ballots, w.Votes = append(w.Ballots, ballot{Day: w.Day, Runoff: w.Phase == runoffVoting, Votes: w.Votes}), nil
	log.Emit("vote_result", sim.Args{"eliminated_id": out, "tally": tally})
	w.tell(news, "The votes: "+tally.String()+".")
	switch {
	case out != "":
		w.eliminate(out, "voted out", log)
		w.lastWords(out, lastWordsVote, log)
	case w.Phase == voting: // with no majority, at least two have votes
		w.Finalists, w.Rounds = []string{tally[0].Target, tally[1].Target}, 1
		w.tell(news, fmt.Sprintf("No majority. A runoff follows between %s and %s.", tally[0].Target, tally[1].Target))
		w.discuss(runoffTalk, log)
	default:
		w.tell(news, "The runoff is tied, and nobody is voted out.")
		w.dusk(log)
	}
}

func (w *world) eliminate(name, fate string, log *sim.Log) {
	p := w.player(name)
	p.Fate = fate
	w.tell(news, fmt.Sprintf("%s is %s, and was a %s.", name, fate, p.Role))
	log.Emit("player_eliminated", sim.Args{"player_id": name, "role": p.Role, "reason": fate})
}

// lastWords are for all but the seer, whom the village would have to believe.
func (w *world) lastWords(name, phase string, log *sim.Log) {
	if w.player(name).Role != seer {
		w.begin(phase, social.Order{name}, log)
		return
	}
	w.Phase = phase
	w.advance(log)
}

// victor returns the team that has won, or "".
func (w *world) victor() string {
	switch pack := len(w.living(wolf)); {
	case pack == 0:
		return village
	case 2*pack >= len(w.living()):
		return wolves
	}
	return ""
}

func (w *world) end(log *sim.Log) {
	w.Phase, w.Winner = over, w.victor()
	log.Emit("game_over", sim.Args{"winner": w.Winner, "day_number": w.Day})
}
