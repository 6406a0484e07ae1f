package suite

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"lemon/internal/players"
	"lemon/scenarios"
	"lemon/scenarios/sim"
)

var checker = Checker{Scenarios: scenarios.All(), BundleBytes: sim.DefaultLimit}

const noughts = `scenario = "tic_tac_toe"
seeds = [3, 1, 2]
opponent = "random"

[[competitors]]
id = "first free"
external_cmd = "/home/someone/agent --key hunter2"

[[competitors]]
offline_strategy = "perfect"

[[competitors]]
offline_strategy = "random"
`

// host seats, for any program, a player of tic-tac-toe that takes the first free
// cell for a dollar.
type host struct {
	players.Host
	decisions atomic.Int64
	// before, if set, may fail a decision.
	before func(seed int64, d *sim.Decision) error
}

type firstFree struct {
	*host
	seed int64
}

func (h *host) Seat(ctx context.Context, scenario *sim.Scenario, setup sim.Setup, specs []players.Spec) ([]sim.Seat, func(string), error) {
	seats, done, err := h.Host.Seat(ctx, scenario, setup, specs)
	for i, seat := range seats {
		if seat.Player != nil {
			seats[i].Player = firstFree{h, setup.Seed}
		}
	}
	return seats, done, err
}

func (p firstFree) Decide(_ context.Context, d *sim.Decision) error {
	if p.before != nil {
		if err := p.before(p.seed, d); err != nil {
			return err
		}
	}
	p.decisions.Add(1)
	d.Usage.CostUSD = new(1.0)
	cell := strings.Index(strings.Map(func(r rune) rune {
		if strings.ContainsRune("XO.", r) {
			return r
		}
		return -1
	}, d.Sections[0].Text), ".")
	d.Call("place_mark", fmt.Appendf(nil, `{"row": %d, "col": %d}`, cell/3, cell%3))
	return nil
}

func load(t *testing.T, text string) (*Spec, error) {
	file := filepath.Join(t.TempDir(), "suite.toml")
	check(t, os.WriteFile(file, []byte(text), 0o666))
	return Load(file, checker.Scenarios)
}

// play fills in what the runner lacks, and runs it.
func play(t *testing.T, r *Runner, s *Spec) *Result {
	t.Helper()
	if r.Checker = checker; r.Out == "" {
		r.Out = filepath.Join(t.TempDir(), "out")
	}
	if r.Host == nil {
		r.Host = &host{}
	}
	result, err := r.Run(t.Context(), s)
	check(t, err)
	return result
}

func spec(t *testing.T, text string) *Spec {
	t.Helper()
	s, err := load(t, text)
	check(t, err)
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func clone(t *testing.T, dir string) string {
	to := filepath.Join(t.TempDir(), filepath.Base(dir))
	check(t, os.CopyFS(to, os.DirFS(dir)))
	return to
}

func edit(t *testing.T, file, from, to string) {
	t.Helper()
	data, err := os.ReadFile(file)
	if check(t, err); !strings.Contains(string(data), from) {
		t.Fatalf("%s has no %q", file, from)
	}
	check(t, os.WriteFile(file, []byte(strings.ReplaceAll(string(data), from, to)), 0o666))
}

func row(r *Result, name string) Row {
	for _, row := range r.Board.Rows {
		if row.Name == name {
			return row
		}
	}
	return Row{}
}
