package players_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"lemon/internal/ai/aitest"
	"lemon/internal/players"
	"lemon/scenarios/sim"
)

const crashDays = 5

// playUntilKilled is the other process's side of [table.kill].
func playUntilKilled(dir, out, player string) error {
	host, scenario := &players.Host{Config: loadConfig(dir), Dir: dir}, steps()
	setup := must(scenario.NewSetup(7, "", sim.Args{"max_days": crashDays}))
	seats, _, err := host.Seat(context.Background(), scenario, setup, []players.Spec{must(players.Parse(player))})
	if err == nil {
		_, err = scenario.Play(context.Background(), sim.Match{Setup: setup, Seats: seats, Out: out})
	}
	return err
}

// kill plays the game in another process, and kills that once it is stuck.
func (g *table) kill(player string, stuck func() bool) {
	child := exec.CommandContext(g.t.Context(), must(os.Executable()), "play", g.Dir, g.match.Out, player)
	child.Stderr = os.Stderr
	if err := child.Start(); err != nil {
		g.t.Fatal(err)
	}
	eventually(g.t, "the game is stuck", stuck)
	equal(g.t, "killing it", child.Process.Kill(), nil)
	_ = child.Wait() // it was killed
}

func TestAKilledGameAsksAModelForNoFinishedDecision(t *testing.T) {
	var stuck atomic.Bool
	g := newTable(t, crashDays, func(request aitest.Request) aitest.Reply {
		if strings.Contains(request.Prompt(), "Day 3.") && !stuck.Swap(true) {
			return hang(request)
		}
		return stride
	})
	g.kill(paid.Model, stuck.Load)
	must(g.play(paid))
	equal(t, "requests", len(g.server.Requests()), crashDays+1)

	unbroken := newTable(t, crashDays, inTurn(stride))
	must(unbroken.play(paid))
	equal(t, "bundle", g.bundle(), unbroken.bundle())
}

func TestAProgramDiesWithLemonAndCarriesOnAtItsTurn(t *testing.T) {
	const move = `call step "{\"size\":$turn}" $turn`
	g := newTable(t, crashDays, hang)
	spec := g.agent(`[ $turn = 3 ] && echo yes > stuck && exec sleep 600; ` + move)
	g.kill("external:"+spec.Command, func() bool { return g.read("stuck") != "" })
	eventually(t, "the program is dead", func() bool { return g.running() == 0 })
	equal(t, "sum", must(g.play(g.agent(move))).Metric, 1+2+3+4+5)
	equal(t, "requests", strings.Count(g.read("heard"), "decision_request"), crashDays+1)
}
