package executor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"lemon/actors"
	"lemon/internal/ai"
	"lemon/internal/config"
	"lemon/messages"
)

// purse is [agent.Purse] for one job.
type purse struct {
	*Executor
	job *actors.Job
	setup
}

func (p purse) Cost(model string, usage ai.Usage) *float64 {
	price, err := p.Config.LatestSince(p.since).Price(config.Model{Spec: model})
	if err != nil {
		return nil
	}
	return new(price.Of(usage))
}

// account is what a run has spent, and what it may.
type account struct {
	actors.Balance
	config.Budgets
}

// accounts reads the budgets afresh, so that lowering one stops the runs in hand. Each
// run that this one works for is held to those of its own directory.
func (p purse) accounts() (accounts []account, err error) {
	user := p.Executor.settings()
	if own, broken := user.For(p.cwd); broken == nil && own.Budgets == (config.Budgets{}) && p.job.Parent == "" {
		return nil, nil
	}
	balances, err := p.job.Balances()
	for _, balance := range balances {
		if settings, broken := user.For(balance.Cwd); broken == nil {
			accounts = append(accounts, account{balance, settings.Budgets})
		} else {
			accounts = append(accounts, account{balance, p.setup.settings.Budgets}, account{balance, user.Budgets})
		}
	}
	return accounts, err
}

func (p purse) Afford(unstored messages.Usage) error {
	accounts, err := p.accounts()
	err = cmp.Or(err, p.priced(p.model, accounts))
	for _, a := range accounts {
		err = cmp.Or(err,
			within("day", "today's runs have", "wait for midnight", a.Day.Plus(unstored), a.DayTokens, a.DayCostUSD),
			within("session", "the session has", "start another", a.Session.Plus(unstored), a.SessionTokens, a.SessionCostUSD),
			within("run", "the run has", "tell it to go on", a.Run.Plus(unstored), a.RunTokens, a.RunCostUSD))
	}
	return err
}

// vet returns why a model other than the run's own may not be asked now.
func (p purse) vet(model config.Model) error {
	accounts, err := p.accounts()
	return cmp.Or(err, p.priced(model, accounts))
}

// priced refuses a model whose cost could not be counted against a budget.
func (p purse) priced(model config.Model, accounts []account) error {
	if !slices.ContainsFunc(accounts, account.LimitsCost) {
		return nil
	}
	if _, unknown := p.Executor.settings().Price(model); unknown != nil {
		return messages.Errorf(messages.CodeInvalidConfig, "[budgets] limits cost, and %v", unknown)
	}
	return nil
}

func within(scope, who, remedy string, used messages.Usage, tokens *int, dollars *float64) error {
	var key, spent, limit string
	switch cost := *cmp.Or(used.CostUSD, new(0.0)); {
	case tokens != nil && used.Tokens() >= *tokens:
		key, spent, limit = "tokens", fmt.Sprint(used.Tokens(), " tokens"), strconv.Itoa(*tokens)
	case dollars != nil && cost >= *dollars:
		key, spent, limit = "cost_usd", fmt.Sprintf("$%.4f", cost), "$"+strconv.FormatFloat(*dollars, 'f', -1, 64)
	default:
		return nil
	}
	return messages.Errorf(messages.CodeBudgetExceeded, "%s used %s of a budget of %s; %s, or raise max_%s_%s in [budgets]", who, spent, limit, remedy, scope, key)
}
