package werewolf

import (
	"fmt"
	"slices"

	"lemon/scenarios/internal/social"
	"lemon/scenarios/sim"
)

// The items.
const (
	lantern   = "lantern"
	lock      = "lock"
	letter    = "anonymous_letter"
	wolfsbane = "wolfsbane"
)

// The chances of the story rules.
const (
	tracksChance   = 0.55
	sightingChance = 0.25
	clueAccuracy   = 0.7
	eventChance    = 0.5
	itemChance     = 0.4
)

// spend uses up an item, if the player has one.
func (p *player) spend(item string) bool {
	at := slices.Index(p.Items, item)
	if at >= 0 {
		p.Items = slices.Delete(p.Items, at, at+1)
	}
	return at >= 0
}

// witness hands out the night's clues. victim is empty if nobody died.
func (w *world) witness(victim, killer string, log *sim.Log) {
	if !w.Story {
		return
	}
	rand := sim.NewRand(w.Seed, "clues", w.Day)
	// suspects is at least two of the living: the killer first, or not at all.
	suspects := func() []string {
		names := social.Without(w.living(), killer)
		if sim.Shuffle(rand, names); rand.Float64() < clueAccuracy {
			return append([]string{killer}, names...)
		}
		return names
	}
	tracks := victim != "" && rand.Float64() < tracksChance
	if tracks {
		two := slices.Sorted(slices.Values(suspects()[:2]))
		w.tell(news, fmt.Sprintf("Muddy tracks lead from the body towards the homes of %s and %s.", two[0], two[1]))
		log.Emit("evidence_found", sim.Args{"type": "muddy_footprints", "related_to": two})
	}
	for _, d := range w.tonight() {
		kind := map[string]string{wander: "wanderer_result", useLantern: "lantern_result"}[d.Tool]
		sight := "You are out in the night, and see nothing."
		switch {
		case kind == "":
			continue
		case victim == "":
		case d.Tool == useLantern:
			sight = "Your lantern shows shapes at the door of " + victim + "."
		case !tracks && rand.Float64() < sightingChance:
			sight = fmt.Sprintf("You glimpse somebody like %s on the way to the house of %s.", suspects()[0], victim)
		}
		w.tell(secret, sight, d.Player)
		log.Emit(kind, sim.Args{"player_id": d.Player, "description": sight})
	}
}

// happen may bring a village event, from the second day on.
func (w *world) happen(log *sim.Log) {
	rand := sim.NewRand(w.Seed, "event", w.Day)
	if w.Day == 1 || rand.Float64() >= eventChance {
		return
	}
	event := sim.Pick(rand, []struct {
		kind, text string
		rounds     int
	}{
		{"stranger_arrives", "A traveller whom nobody knows has crossed the green.", 0},
		{"supply_raid", "Somebody has broken into the granary.", 0},
		{"blizzard", "Snow is coming, and today's talk must be short.", -1},
		{"festival", "It is a feast day, with time for one more round of talk.", 1},
		{"omen", "The church bell has rung with nobody at the rope.", 0},
		{"missing_livestock", "The fold is three sheep short.", 0},
	})
	w.Rounds = max(1, w.Rounds+event.rounds)
	w.tell(news, event.text)
	log.Emit("village_event", sim.Args{"event_type": event.kind, "description": event.text})
}

// findItem may give somebody an item, from the second day on.
func (w *world) findItem(log *sim.Log) {
	rand := sim.NewRand(w.Seed, "item", w.Day)
	if w.Day == 1 || rand.Float64() >= itemChance {
		return
	}
	p, item := w.player(sim.Pick(rand, w.living())), sim.Pick(rand, []string{lantern, lock, letter, wolfsbane})
	p.Items = append(p.Items, item)
	w.tell(secret, "You find an item: "+item+".", p.Name)
	log.Emit("item_found", sim.Args{"player_id": p.Name, "item_type": item})
}

// pairUp arranges the morning's meetings, and returns who speaks in them. Mutual
// wishes come first, then other wishes, and the rest meet by seat.
func (w *world) pairUp() (order social.Order) {
	wishes, free := map[string]string{}, w.living()
	for _, d := range w.tonight() {
		wishes[d.Player] = d.Wish
	}
	for _, p := range w.Players {
		p.Partner = ""
	}
	for _, suits := range []func(a, b string) bool{
		func(a, b string) bool { return wishes[a] == b && wishes[b] == a },
		func(a, b string) bool { return wishes[a] == b },
		func(a, b string) bool { return a != b },
	} {
		for _, a := range w.living() {
			if at := slices.IndexFunc(free, func(b string) bool { return suits(a, b) }); at >= 0 && slices.Contains(free, a) {
				b := free[at]
				w.player(a).Partner, w.player(b).Partner = b, a
				order, free = append(order, a, b), social.Without(free, a, b)
			}
		}
	}
	return order
}

// postLetters sorts them, as the order of writing is that of the speakers.
func (w *world) postLetters() {
	for _, text := range slices.Sorted(slices.Values(w.Letters)) {
		w.tell(sendLetter, text)
	}
	w.Letters = nil
}
