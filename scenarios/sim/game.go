package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// maxCalls bounds a decision.
const maxCalls = 128

// How a player left a decision, other than by finishing it.
const (
	timedOut = "timeout"
	declined = "declined"
)

// action is one decision: a line of actions.jsonl. Calls and End are the input,
// and the rest, but for Usage, follows from them.
type action struct {
	Turn   int    `json:"turn"`
	Seat   string `json:"seat"`
	Helper string `json:"helper,omitempty"`
	Calls  []Call `json:"calls"`
	End    string `json:"end,omitempty"`
	Usage  *Usage `json:"usage,omitempty"`

	Rejections     int    `json:"rejections,omitempty"`
	FallbackReason string `json:"fallback_reason,omitempty"`
	Events         int    `json:"applied_event_count"`

	// Transcript is only in a journal. A bundle has a file of them.
	Transcript json.RawMessage `json:"transcript,omitempty"`
}

// game is a world, and all that has happened to it.
type game struct {
	scenario *Scenario
	setup    Setup
	world    world
	log      *Log
	// replaying spares the frames, which nothing would read.
	replaying bool
	// held has the seats of a replay, which holds scripts to their strategies, and
	// strayed the first decision that departs from one.
	held    []Seat
	strayed error
	// misrecorded is the first line of a replay's decisions that the rules do not give.
	misrecorded error

	actions []action
	moments []Moment
	minds   map[[2]string]*mind // by seat and helper
}

// mind is what the kernel keeps for a player between its decisions.
type mind struct {
	memory  memory
	decided int
	strikes int
	rebuke  string // why its last decision failed
}

// Moment is a frame, and how many events and decisions there were when it was taken.
type Moment struct {
	Label     string `json:"label"`
	Events    int    `json:"events"`
	Decisions int    `json:"-"`
	Frame
}

// newGame starts a game. each, if set, makes it a replay, which takes no frames,
// and is told of every event after the start.
func (s *Scenario) newGame(setup Setup, each func(*game)) (g *game, err error) {
	g = &game{scenario: s, setup: setup, log: &Log{}, minds: map[[2]string]*mind{}}
	if g.world, err = s.start(setup, g.log); err != nil {
		return nil, usagef("in the settings of %s, %v", s.Name, err)
	}
	if g.replaying = each != nil; g.replaying {
		each(g)
		g.log.Each = func(Event) { each(g) }
	}
	g.look()
	return g, nil
}

// look takes a frame at a new moment, and at the end.
func (g *game) look() {
	if g.replaying {
		return
	}
	label := g.world.moment()
	if _, playing := g.world.next(); !playing || len(g.moments) == 0 || g.moments[len(g.moments)-1].Label != label {
		g.moments = append(g.moments, Moment{Label: label, Events: len(g.log.events), Decisions: len(g.actions), Frame: g.world.frame()})
	}
}

// deciding is a decision in progress.
type deciding struct {
	*game
	*mind
	turn   Turn
	action action
	before int // events

	over, moved bool
}

func (g *game) begin(turn Turn) *deciding {
	who := [2]string{turn.Seat, turn.Helper}
	if g.minds[who] == nil {
		g.minds[who] = &mind{memory: memory{}}
	}
	return &deciding{
		game: g, mind: g.minds[who], turn: turn, before: len(g.log.events),
		action: action{Turn: len(g.actions) + 1, Seat: turn.Seat, Helper: turn.Helper, Calls: []Call{}},
	}
}

// Result is a tool's answer.
type Result struct {
	Text     string
	Rejected bool
	// Over means that the decision has ended, and takes no more calls.
	Over bool
}

func (d *deciding) call(call Call) Result {
	if d.over {
		return Result{Text: "your turn is over", Rejected: true, Over: true}
	}
	d.action.Calls = append(d.action.Calls, call)
	text, ends, err := d.apply(call)
	if err != nil {
		d.reject(err.Error())
		text = err.Error()
	}
	d.moved = ends && err == nil || d.passed()
	d.over = d.moved || ends || len(d.action.Calls) == maxCalls
	return Result{Text: text, Rejected: err != nil, Over: d.over}
}

// passed reports whether the game has gone on to another turn, or ended.
func (d *deciding) passed() bool {
	next, playing := d.world.next()
	return !playing || next != d.turn
}

func (d *deciding) apply(call Call) (text string, ends bool, err error) {
	named := func(t Tool) bool { return t.Name == call.Name }
	tools := d.world.tools(d.turn)
	at := slices.IndexFunc(tools, named)
	if at < 0 {
		tools = d.memory.tools()
		if at = slices.IndexFunc(tools, named); at < 0 {
			return "", true, fmt.Errorf("%s is not a tool that you can use now", call.Name)
		}
	}
	tool := tools[at]
	if call.Malformed {
		return "", tool.Ends, errors.New("the arguments are not a JSON object of a usable size")
	}
	args, err := tool.check(call.Args)
	if err == nil {
		d.log.Agent = ""
		text, err = tool.Do(args, d.log)
	}
	return text, tool.Ends, err
}

// kernelEvent is the payload of action_rejected and fallback_move.
type kernelEvent struct {
	Actor  string `json:"actor_id"`
	Reason string `json:"reason"`
}

func (d *deciding) reject(reason string) {
	d.world.rejected(d.turn)
	d.action.Rejections++
	d.rebuke, d.log.Agent = reason, ""
	d.log.Emit("action_rejected", kernelEvent{d.turn.Seat, reason})
}

// end closes the decision, and plays the fallback if the player has forfeited.
func (d *deciding) end(how string) error {
	switch {
	case d.moved:
	case how == timedOut || how == declined && d.turn.Helper != "":
		d.action.End, d.action.FallbackReason = how, how
	default:
		if !d.over || len(d.action.Calls) == maxCalls {
			d.reject("the turn ended without a move")
		}
		// The rules may answer a rejection by ending the turn themselves.
		if d.moved = d.passed(); d.moved {
			break
		}
		if d.strikes++; d.strikes >= d.scenario.strikes {
			d.action.FallbackReason = "no_legal_move"
		}
	}
	if d.action.FallbackReason != "" {
		if err := d.fallBack(); err != nil {
			return err
		}
	}
	if d.moved || d.action.FallbackReason != "" {
		d.strikes, d.rebuke = 0, ""
	}
	d.over, d.action.Events = true, len(d.log.events)-d.before
	d.actions = append(d.actions, d.action)
	d.decided++
	d.look()
	return nil
}

func (d *deciding) fallBack() error {
	if d.log.Agent = ""; d.action.End != declined {
		d.log.Emit("fallback_move", kernelEvent{d.turn.Seat, d.action.FallbackReason})
	}
	for _, call := range d.world.fallback(d.turn) {
		_, ends, err := d.apply(call)
		if err != nil {
			return fmt.Errorf("the rules of %s refuse their own fallback %s: %w", d.scenario.Name, call.Name, err)
		}
		if ends || d.passed() {
			return nil
		}
	}
	return fmt.Errorf("the fallback of %s makes no move", d.scenario.Name)
}

// redo applies a recorded decision.
func (g *game) redo(recorded action) error {
	turn, playing := g.world.next()
	if !playing {
		return mismatchf("decision %d comes after the game is over", len(g.actions)+1)
	}
	d := g.begin(turn)
	var due []Call
	seat := holder(g.held, turn.Seat, d.action.Turn)
	strategy, held := seat.Name, seat.Kind == Scripted && g.strayed == nil
	if held {
		due = g.world.script(strategy, turn, d.scriptRand())
	}
	for _, call := range recorded.Calls {
		d.call(call)
	}
	if held {
		d.heldTo(strategy, due, recorded.End)
	}
	d.action.Usage, d.action.Transcript = recorded.Usage, recorded.Transcript
	return d.end(recorded.End)
}
