package suite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"

	"lemon/scenarios/sim"
)

// ledgerName has a line for each payment, until every game is finished. Bundles
// cannot stand in for it: they lack unfinished games, and unfinished decisions.
const ledgerName = ".spent"

var errOverBudget = errors.New("--max-cost is reached")

// budget is what all of a folder's games have cost, in this process and before.
type budget struct {
	path  string
	limit float64

	mu    sync.Mutex
	spent float64
}

// load reads the ledger. finished is the cost of the bundles that are there.
func (b *budget) load(finished float64) error {
	data, err := readFile(b.path, maxIndexBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range strings.Lines(string(data)) {
		if cost, err := strconv.ParseFloat(strings.TrimSpace(line), 64); err == nil && cost > 0 {
			b.spent += cost
		}
	}
	return b.pay(finished - b.spent)
}

func (b *budget) total() float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return round(b.spent, 9) // ten tenths must reach a limit of one
}

func (b *budget) pay(cost float64) error {
	if cost <= 0 {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent += cost
	ledger, err := os.OpenFile(b.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	// The line break comes first, to close a line that was cut.
	_, err = fmt.Fprintf(ledger, "\n%.9f", cost)
	return errors.Join(err, ledger.Close())
}

// metered is a player that decides only while there is money, and tells its game
// why it stopped.
type metered struct {
	sim.Player
	budget     *budget
	game       *game
	competitor string
	warn       func(string)
}

func (m metered) Decide(ctx context.Context, d *sim.Decision) error {
	if m.game.failure, m.game.culprit = notPlayed, ""; m.budget.limit > 0 && m.budget.total() >= m.budget.limit {
		m.game.failure = overBudget
		return errOverBudget
	}
	err := m.Player.Decide(ctx, d)
	if err != nil && ctx.Err() == nil && !errors.Is(err, sim.ErrTimeout) && !errors.Is(err, sim.ErrDeclined) {
		m.game.failure, m.game.culprit = playerFailed, m.competitor
	}
	if cost := d.Usage.CostUSD; cost != nil {
		if err := m.budget.pay(*cost); err != nil {
			m.warn(fmt.Sprintf("%v; after a resume, --max-cost will not count this decision", err))
		}
	}
	return err
}
