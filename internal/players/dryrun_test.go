package players_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"lemon/internal/ai"
	"lemon/internal/ai/aitest"
	"lemon/internal/players"
	"lemon/messages"
)

func (g *table) dryRun(spec players.Spec) (players.Estimate, error) {
	return g.DryRun(g.t.Context(), g.scenario, g.match.Setup, []players.Spec{spec})
}

func TestAnEstimateIsNearWhatIsSent(t *testing.T) {
	g := newTable(t, 4, func(request aitest.Request) aitest.Reply {
		if _, looked := request.ToolResult(); looked {
			return stride
		}
		return look
	})
	one := must(g.dryRun(paid))
	two := players.Estimate{}.Plus(one).Plus(must(g.dryRun(paid)))
	equal(t, "requests", len(g.server.Requests()), 1)
	equal(t, "decisions", []int{one.Decisions, two.Decisions, two.Seats[0].Decisions, one.Seats[0].Decisions}, []int{4, 8, 8, 4})
	equal(t, "cost", *one.CostUSD, float64(one.InputTokens+2*one.OutputTokens)/20)

	must(g.play(paid))
	sent := 0
	for _, request := range g.server.Requests()[1:] {
		sent += len(request.Body) / 4
	}
	if one.InputTokens < sent*3/4 || one.InputTokens > sent*5/4 {
		t.Errorf("the estimate is %d tokens, and about %d were sent", one.InputTokens, sent)
	}

	unpriced := one.Plus(must(g.dryRun(plain)))
	equal(t, "costs", []*float64{unpriced.CostUSD, unpriced.Seats[0].CostUSD, unpriced.Seats[1].CostUSD}, []*float64{nil, one.CostUSD, nil})
}

func TestADryRunStartsNoProgram(t *testing.T) {
	g := newTable(t, 2, hang)
	equal(t, "a program", string(must(json.Marshal(must(g.dryRun(g.agent(":")))))),
		`{"games":1,"decisions":2,"inputTokens":0,"outputTokens":0,"costUsd":null,"seats":[{"seat":"walker","player":"agent.sh","decisions":2,"inputTokens":0,"outputTokens":0,"costUsd":null}]}`)
	equal(t, "started", g.read("pids"), "")
	equal(t, "a strategy's cost", must(g.dryRun(players.Spec{})).CostUSD, new(0.0))
}

func TestADryRunFindsWhatCannotPlay(t *testing.T) {
	g := newTable(t, 1, inTurn(aitest.Say("Ready!"), aitest.Refuse(http.StatusUnauthorized, "no such key")))
	_, err := g.dryRun(paid)
	wantError(t, err, ai.CodeFailed, "mock:paid", `it said "Ready!"`)
	_, err = g.dryRun(paid)
	wantError(t, err, ai.CodeAuth, "mock:paid", "no such key")
	for command, want := range map[string]string{
		"no-such-bot --fast": "not found",
		"./config.toml":      "permission denied",
		"sh missing.sh":      "no such file",
		"bot 'open":          "not valid shell",
	} {
		_, err := g.dryRun(players.Spec{Command: command})
		wantError(t, err, messages.CodeUsage, "cannot start", want)
	}
}
