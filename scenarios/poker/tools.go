package poker

import (
	"fmt"

	"lemon/scenarios/sim"
)

func (w *world) tools(sim.Turn) []sim.Tool {
	move := func(name, doc string, params ...sim.Param) sim.Tool {
		return sim.Tool{Name: name, Doc: doc, Params: params, Ends: true, Do: func(args sim.Args, log *sim.Log) (string, error) {
			w.act(name, args.Int("total"), log)
			return "Done.", nil
		}}
	}
	tools := []sim.Tool{
		{
			Name: "note", Doc: "Keep a note that only you will see, in this hand and later ones.", Do: w.note,
			Params: []sim.Param{{Name: "content", Type: sim.String, Doc: fmt.Sprintf("Cut to %d characters", noteLetters)}},
		},
		{
			Name: "say", Do: w.say,
			Doc:    "Talk to the table, once a turn. The others read it when the hand is over. You may not tell what you hold, or name a card that is not on the board.",
			Params: []sim.Param{{Name: "message", Type: sim.String, Doc: fmt.Sprintf("Cut to %d characters", talkLetters)}},
		},
		move(fold, "Give up the hand."),
	}
	if owed := w.owed(w.actor()); owed > 0 {
		tools = append(tools, move(call, fmt.Sprintf("Pay %d to stay in.", owed)))
	} else {
		tools = append(tools, move(check, "Stay in without betting."))
	}
	if name, least, most := w.wager(); name != "" {
		tools = append(tools, move(name, fmt.Sprintf("Make your bet on this street a total from %d to %d, which is all in.", least, most),
			sim.Param{Name: "total", Type: sim.Integer, Doc: "With what you have already bet on this street", Min: float64(least), Max: float64(most)}))
	}
	return tools
}

// checkOr checks if that is free, and otherwise makes the move.
func (w *world) checkOr(move string) []sim.Call {
	if w.owed(w.actor()) == 0 {
		move = check
	}
	return sim.Move(move, nil)
}
