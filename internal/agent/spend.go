package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"lemon/internal/ai"
	"lemon/messages"
)

// Purse pays for a turn's requests. It is safe for concurrent use.
type Purse interface {
	// Afford returns why nothing more may be spent, given what is not yet stored.
	Afford(unstored messages.Usage) error
	// Cost returns the price of a reply from model, or nil if that is not known.
	Cost(model string, usage ai.Usage) *float64
}

// tab is what has been spent since the last commit, by model. Tools that sample
// add to it while the loop commits.
type tab struct {
	mu    sync.Mutex
	spent map[string]messages.Usage
}

func (t *tab) add(model string, usage messages.Usage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.spent == nil {
		t.spent = map[string]messages.Usage{}
	}
	t.spent[model] = t.spent[model].Plus(usage)
}

func (t *tab) total() (sum messages.Usage) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return sumUsage(t.spent)
}

// settle moves the tab into a step.
func (t *tab) settle(step Step) Step {
	t.mu.Lock()
	defer t.mu.Unlock()
	step.Spent, step.Usage, t.spent = t.spent, sumUsage(t.spent), nil
	return step
}

func sumUsage(spent map[string]messages.Usage) (sum messages.Usage) {
	for _, usage := range spent {
		sum = sum.Plus(usage)
	}
	return sum
}

func (l *loop) afford() error {
	if l.Purse == nil {
		return nil
	}
	return l.Purse.Afford(l.tab.total())
}

// stream is the one way to a model, so that no request escapes the budget or the ledger.
func (l *loop) stream(ctx context.Context, provider ai.Provider, request ai.Request, emit func(ai.Delta)) (ai.Message, error) {
	if err := l.afford(); err != nil {
		return ai.Message{}, err
	}
	request.Wasted = l.bill
	reply, err := provider.Stream(ctx, request, emit)
	if err == nil && reply.Usage != (ai.Usage{}) {
		l.bill(reply.Provider, reply.Model, reply.Usage)
	}
	return reply, err
}

func (l *loop) bill(provider, name string, used ai.Usage) {
	model := provider + ":" + name
	usage := messages.Usage{InputTokens: used.Input, OutputTokens: used.Output, CacheReadTokens: used.CacheRead, CacheWriteTokens: used.CacheWrite}
	if l.Purse != nil {
		usage.CostUSD = l.Purse.Cost(model, used)
	}
	l.tab.add(model, usage)
}

// sample is [tools.Env.Sample] for a call. Whatever the approval mode, the question
// is reviewed: nobody who may use the model has seen it.
func (l *loop) sample(call ai.Block) func(context.Context, string, ai.Request) (ai.Message, error) {
	return func(ctx context.Context, asker string, request ai.Request) (ai.Message, error) {
		request.Model, request.Tools, request.CacheKey = l.Model, nil, ""
		var shown strings.Builder
		if request.System != "" {
			shown.WriteString("System: " + request.System + "\n\n")
		}
		for _, m := range request.Messages {
			shown.WriteString(tell(m))
		}
		whole, _ := json.Marshal([]any{asker, request.System, request.Messages}) // they hold no raw JSON
		ask := messages.Approval{Tool: "sampling", Action: fmt.Sprintf("%s wants to ask %s", asker, l.Model), Preview: strings.TrimSpace(shown.String())}
		if err := l.review(ctx, call, ask, digestOf(string(whole))); err != nil {
			return ai.Message{}, err
		}
		return l.stream(ctx, l.Provider, request, func(ai.Delta) {})
	}
}
