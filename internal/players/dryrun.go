package players

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"lemon/internal/ai"
	"lemon/messages"
	"lemon/scenarios/sim"
)

const (
	bytesPerToken = 4
	// chatterTokens is what a reply is taken to hold beside its call.
	chatterTokens = 100
)

// DryRun checks the players, and estimates what the game would take. It finds each
// program without running it. It asks each model for one tool call, once in the
// host's life, and then plays the game with the default strategy in their place.
func (h *Host) DryRun(ctx context.Context, scenario *sim.Scenario, setup sim.Setup, specs []Spec) (Estimate, error) {
	seats, _, err := h.Seat(ctx, scenario, setup, specs) // no program will start
	if err != nil {
		return Estimate{}, err
	}
	understudies := make([]*understudy, len(seats))
	for i, seat := range seats {
		u := &understudy{strategy: scenario.Strategies[0]}
		switch player := seat.Player.(type) {
		case nil:
			continue
		case *model:
			u.model, err = player, h.probe(ctx, player)
		case *external:
			if err = findProgram(h.Dir, player.command); err != nil {
				err = usagef("the program %s cannot start: %v; check its command", player.name, err)
			}
		}
		if err != nil {
			return Estimate{}, err
		}
		understudies[i], seats[i].Player = u, u
	}
	if _, err := scenario.Play(ctx, sim.Match{Setup: setup, Seats: seats}); err != nil {
		return Estimate{}, err
	}
	estimate := Estimate{Games: 1, Load: Load{CostUSD: new(0.0)}, Seats: []SeatEstimate{}}
	for i, u := range understudies {
		if u == nil {
			continue
		}
		if u.model != nil && u.model.price != nil {
			u.CostUSD = new(math.Round(u.model.price.Of(ai.Usage{Input: u.InputTokens, Output: u.OutputTokens})*1e6) / 1e6)
		}
		estimate.Load = estimate.plus(u.Load)
		estimate.Seats = append(estimate.Seats, SeatEstimate{Seat: seats[i].ID, Player: seats[i].Name, Load: u.Load})
	}
	return estimate, nil
}

// probe passes a script, which has been read and has no answer but its own.
func (h *Host) probe(ctx context.Context, m *model) error {
	h.probing.Lock()
	defer h.probing.Unlock()
	key := fmt.Sprint(m.target.Spec, m.spec.sampling())
	if h.probed[key] || m.target.Script != "" {
		return nil
	}
	ready := sim.Tool{Name: "ready", Doc: "Say that you are ready to play."}
	reply, err := ai.WithRetry(m.newClock(), h.Config.Retry()).Stream(ctx, ai.Request{
		Model:    m.target.Name,
		Messages: []ai.Message{{Role: ai.User, Content: ai.Text("Call the tool named ready.")}},
		Tools:    []ai.Tool{{Name: ready.Name, Description: ready.Doc, Schema: ready.Schema()}},
	}, func(delta ai.Delta) { h.notice(m.name + ": " + delta.Notice) })
	switch failure, refused := errors.AsType[*ai.Error](err); {
	case refused:
		return messages.Errorf(failure.Code, "%s cannot play: %s", m.name, failure.Message)
	case errors.Is(err, sim.ErrTimeout):
		return messages.Errorf(ai.CodeStalled, "%s cannot play: it did not answer within %s; check its server, or allow more time", m.name, m.timeout)
	case err != nil:
		return err
	case len(reply.ToolCalls()) == 0:
		return messages.Errorf(ai.CodeFailed, "%s cannot play: asked to call a tool, it said %.80q; choose a model and a server that call tools", m.name, reply.Text())
	}
	if h.probed == nil {
		h.probed = map[string]bool{}
	}
	h.probed[key] = true
	return nil
}

// understudy plays a seat by a strategy, and measures what its player would be sent.
type understudy struct {
	strategy string
	model    *model // nil for a program
	Load
}

// Decide takes each call for a request of its own, which repeats all before it.
func (u *understudy) Decide(_ context.Context, d *sim.Decision) error {
	if u.model == nil && d.Helper != "" {
		return sim.ErrDeclined
	}
	u.Decisions++
	shown, err := json.Marshal(record(d))
	if d.Transcript = nil; err != nil {
		return err
	}
	tokens := len(shown) / bytesPerToken
	for i, call := range d.Scripted(u.strategy) {
		arguments, err := json.Marshal(call.Args)
		if err != nil {
			return err
		}
		written, result := (len(call.Name)+len(arguments))/bytesPerToken, d.Call(call.Name, arguments)
		if u.model != nil {
			if u.OutputTokens += written; i < d.Rounds { // the rest must share a reply
				u.InputTokens, u.OutputTokens, tokens = u.InputTokens+tokens, u.OutputTokens+chatterTokens, tokens+chatterTokens
			}
		}
		if tokens += written + len(result.Text)/bytesPerToken; result.Over {
			break
		}
	}
	return nil
}
