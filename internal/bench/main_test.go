package main

import (
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestTheBinary(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs lemon")
	}
	lemon := filepath.Join(t.TempDir(), "lemon")
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w", "-o", lemon, "lemon/cmd/lemon")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Run("gives a figure for every row", func(t *testing.T) { checkEveryRow(t, lemon) })
	t.Run("allocates little before main", func(t *testing.T) { checkInitialisation(t, lemon) })
}

func tiny(t *testing.T, lemon, rows string) options {
	return options{
		lemon: lemon, dir: t.TempDir(), rows: regexp.MustCompile(rows),
		size: size{sessions: 20, turns: 20, days: 2, samples: 1, period: time.Millisecond},
	}
}

func checkEveryRow(t *testing.T, lemon string) {
	o := tiny(t, lemon, "")
	results, err := measure(t.Context(), o, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if all, _ := choose(o.rows); len(results) != len(all) {
		t.Errorf("%d rows have %d results", len(all), len(results))
	}
	// These are counts that neither the size nor the machine changes.
	exact := []string{"commits-1", "prompt", "queued", "follow-told"}
	for _, r := range results {
		// At this size a difference, or a count of clock ticks, can come to nothing.
		small := r.name == "full-heap" || strings.HasSuffix(r.name, "-idle") || strings.HasPrefix(r.name, "cpu-")
		if math.IsNaN(r.figure) || math.IsInf(r.figure, 0) || r.figure <= 0 && !small {
			t.Errorf("%s is %v", r.name, r.figure)
		}
		if slices.Contains(exact, r.name) && !r.target.metBy(r.figure) {
			t.Errorf("%s is %v, and must be %s %v", r.name, r.figure, r.target.relation, r.target.bound)
		}
	}
	if left, _ := os.ReadDir(o.dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// Every command pays for the initialisation of every package that is linked.
func checkInitialisation(t *testing.T, lemon string) {
	const most = 1280 << 10
	version := exec.Command(lemon, "version")
	version.Env = []string{"GODEBUG=inittrace=1", "HOME=" + t.TempDir()}
	trace, err := version.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, trace)
	}
	total, largest := 0, ""
	for _, line := range regexp.MustCompile(`(?m)^init (\S+) .* (\d+) bytes`).FindAllStringSubmatch(string(trace), -1) {
		bytes, _ := strconv.Atoi(line[2])
		if total += bytes; bytes > most/32 {
			largest += "\n" + line[2] + " " + line[1]
		}
	}
	if total == 0 || total > most {
		t.Errorf("packages allocate %d bytes as they initialise, and may have %d; build their tables on first use. The largest:%s", total, most, largest)
	}
}

func TestChoosingARowBringsItsBaselines(t *testing.T) {
	wanted, err := choose(regexp.MustCompile("turns-32"))
	if got := slices.Sorted(maps.Keys(wanted)); err != nil || !slices.Equal(got, []string{"disk", "http-32", "turns-32"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestEveryRowIsUniqueAndItsBaselinesExist(t *testing.T) {
	rows := map[string]row{}
	for _, m := range measurements() {
		for _, r := range m.rows {
			if _, taken := rows[r.name]; taken {
				t.Errorf("there are two rows %s", r.name)
			}
			rows[r.name] = r
		}
	}
	for _, r := range rows {
		for _, name := range r.beside {
			if baseline, found := rows[name]; !found || baseline.beside != nil || baseline.unit != r.unit {
				t.Errorf("%s cannot be a baseline of %s", name, r.name)
			}
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	broken := filepath.Join(t.TempDir(), "broken")
	if err := os.WriteFile(broken, []byte("#!/bin/sh\necho out of lemons >&2\nexit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct{ lemon, rows, want string }{
		"an unknown row":            {broken, "speed", `no row matches "speed"; the rows are disk, `},
		"no binary":                 {broken + "-not", "rss", "run `make build`"},
		"a node that cannot start":  {broken, "rss", "rss: broken ended (exit status 1): out of lemons"},
		"a command that cannot run": {broken, "launch", "launch: lemon version: exit status 1: out of lemons"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := measure(t.Context(), tiny(t, test.lemon, test.rows), io.Discard); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}
