package werewolf

import (
	"fmt"
	"slices"

	"lemon/scenarios/internal/social"
	"lemon/scenarios/sim"
)

// deed is what a player did in a night.
type deed struct {
	Day    int    `json:"day"`
	Player string `json:"player"`
	Tool   string `json:"action"`
	Target string `json:"target,omitempty"`
	// Wish is whom the player would like to meet in the morning.
	Wish string `json:"meeting_target_id,omitempty"`
	// Worked marks a choice that killed, or a protection that saved.
	Worked bool `json:"successful,omitempty"`
}

// tonight returns the deeds of the latest night.
func (w *world) tonight() []deed {
	first := len(w.Deeds)
	for first > 0 && w.Deeds[first-1].Day == w.Day {
		first--
	}
	return w.Deeds[first:]
}

// guarded returns whom a player protected in the night before this one, or "".
func (w *world) guarded(name string) string {
	for _, d := range w.Deeds {
		if d.Player == name && d.Tool == protect && d.Day == w.Day-1 {
			return d.Target
		}
	}
	return ""
}

// do records a deed, and tells its doer what there is to know before dawn.
func (w *world) do(d deed) {
	w.Deeds = append(w.Deeds, d)
	switch d.Tool {
	case chooseVictim:
		w.tell(secret, fmt.Sprintf("%s chooses to kill %s.", d.Player, d.Target), w.living(wolf)...)
	case investigate:
		w.tell(secret, fmt.Sprintf("You learn that %s is a %s.", d.Target, w.player(d.Target).Role), d.Player)
	case protect:
		w.tell(secret, fmt.Sprintf("You protect %s.", d.Target), d.Player)
	case useLock:
		w.player(d.Player).spend(lock)
		w.tell(secret, "You lock your door.", d.Player)
	case useLantern:
		w.player(d.Player).spend(lantern)
	}
}

// prey returns the pack's victim, and the wolf who leaves the tracks. If two
// wolves differ, it is the victim whose name comes later.
func (w *world) prey() (victim, killer string) {
	var votes []social.Vote
	for _, d := range w.tonight() {
		if d.Tool == chooseVictim {
			votes = append(votes, social.Vote{Voter: d.Player, Target: d.Target})
		}
	}
	if len(votes) == 0 {
		return "", ""
	}
	return slices.Max(social.NewTally(votes).Leaders()), votes[0].Voter
}

// dawn resolves the night. The village hears the same, however a victim escaped.
func (w *world) dawn(log *sim.Log) {
	victim, killer := w.prey()
	deeds := w.tonight()
	saved := slices.ContainsFunc(deeds, func(d deed) bool {
		return d.Tool == protect && d.Target == victim || d.Tool == useLock && d.Player == victim
	})
	if victim != "" && !saved && w.player(victim).spend(wolfsbane) {
		saved = true
		w.tell(secret, "You are attacked, and your wolfsbane is used up in saving you.", victim)
		log.Emit("item_used", sim.Args{"player_id": victim, "item_type": wolfsbane})
	}
	for i, d := range deeds {
		deeds[i].Worked = d.Target == victim && (d.Tool == protect || d.Tool == chooseVictim && !saved)
	}
	log.Emit("night_resolved", sim.Args{"victim_id": victim, "saved": saved})
	if victim == "" || saved {
		w.tell(news, "Nobody has died in the night.")
		w.witness("", "", log)
		w.morning(log)
		return
	}
	if w.eliminate(victim, "killed in the night", log); w.victor() != "" {
		w.end(log)
		return
	}
	w.witness(victim, killer, log)
	w.lastWords(victim, lastWordsNight, log)
}
