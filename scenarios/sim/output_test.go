package sim_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"lemon/messages"
	"lemon/scenarios/sim"
)

func there(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestEveryKindOfOutGetsTheBundleAndNothingElse(t *testing.T) {
	want := played(t, stepper)
	for _, out := range []string{"absent", "slash/", "deep/er/down", "empty", "link", "."} {
		t.Run(out, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if out == "empty" || out == "link" {
				check(t, os.Mkdir("empty", 0o700))
				check(t, os.Symlink("empty", "link"))
			}
			fails(t, try(t, match(out, opening(stepper, failing(errOutage)))), sim.CodePaused, "decision 3")
			_, err := sim.Open(out, sim.DefaultLimit)
			if err == nil {
				t.Error("an unfinished game opens")
			}
			play(t, newRace(), resumed(match(out, stepper)))
			if read(t, out).mustEqual(t, want); there(filepath.Clean(out)+".partial") || there(filepath.Join(out, ".partial")) {
				t.Error("the work folder is left")
			}
		})
	}
}

func TestAnArchiveHasTheSameFilesAndIsTheSameEachTime(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.tar.gz", "b.tgz"} {
		play(t, newRace(), match(filepath.Join(dir, name), stepper))
	}
	if all := read(t, dir); len(all) != 2 || all["a.tar.gz"] != all["b.tgz"] {
		t.Errorf("there are %d files, or they differ", len(all))
	}
	bundle := open(t, filepath.Join(dir, "b.tgz"))
	for name, want := range played(t, stepper) {
		if got, err := bundle.File(name); string(got) != want {
			t.Errorf("%s differs: %v", name, err)
		}
	}
	for _, id := range []string{"", "../up", "a/b"} {
		m := match(newOut(t)+".tar.gz", nil)
		m.Setup.ID = id
		play(t, newRace(), m)
	}
}

func TestWhatIsAtOutIsRefusedBeforeAnyDecision(t *testing.T) {
	mine := files{"full/notes": "mine", "hidden/.notes": "mine", "file": "mine", "file.tar.gz": "mine", "folder.tar.gz/notes": "mine"}
	dir := mine.write(t, t.TempDir())
	check(t, os.Symlink("nowhere", filepath.Join(dir, "dangling")))
	t.Chdir(dir)
	for out, want := range map[string]string{
		"full": "not empty", "hidden": "not empty", ".": "not empty", "file/under": "in the way",
		"file": "in the way", "file.tar.gz": "in the way", "folder.tar.gz": "in the way", "dangling": "in the way",
	} {
		m := match(out, failing(errOutage))
		fails(t, try(t, m), messages.CodeUsage, want)
		if err := try(t, resumed(m)); err == nil || strings.Contains(err.Error(), "paused") {
			t.Errorf("a resume into %s gives %v", out, err)
		}
	}
	read(t, dir).mustEqual(t, mine)
}

func TestWhatAppearsDuringAGameIsKeptAndSoIsTheGame(t *testing.T) {
	for name, c := range map[string]struct{ out, mine string }{
		"a folder":               {"out", "out/notes"},
		"a file":                 {"out", "out"},
		"an archive":             {"out.tar.gz", "out.tar.gz"},
		"a file in ours":         {"empty", "empty/config.json"},
		"a manifest in ours":     {"empty", "empty/manifest.json"},
		"a file in a lower part": {"empty", "empty/more/places.json"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			check(t, os.Mkdir("empty", 0o700))
			err := try(t, match(c.out, opening(func(d *sim.Decision) error {
				files{c.mine: "mine"}.write(t, ".")
				return stepper(d)
			})))
			if got := read(t, ".")[c.mine]; err == nil || got != "mine" {
				t.Fatalf("the error is %v, and the file holds %.40q", err, got)
			}
			fails(t, err, messages.CodeUsage, "is in the way; move it, then repeat the command with --resume")
			check(t, os.Remove(c.mine))
			play(t, newRace(), resumed(match(c.out, failing(errOutage))))
		})
	}
}

func TestASecondWriterIsRefused(t *testing.T) {
	for _, out := range []string{newOut(t), t.TempDir(), newOut(t) + ".tar.gz"} {
		play(t, newRace(), match(out, opening(stepper, func(d *sim.Decision) error {
			for _, second := range []sim.Match{match(out, nil), resumed(match(out, stepper))} {
				fails(t, try(t, second), messages.CodeUsage, "another process is writing")
			}
			return stepper(d)
		})))
	}
}

func TestOfRacingWritersOneWins(t *testing.T) {
	for range 10 {
		for _, out := range []string{newOut(t), t.TempDir(), newOut(t) + ".tar.gz"} {
			var writers sync.WaitGroup
			errs := make([]error, 4)
			for seed := range errs {
				m := match(out, nil)
				m.Setup.Seed = int64(seed)
				writers.Go(func() { errs[seed] = try(t, m) })
			}
			writers.Wait()
			report, err := sim.Verify(open(t, out), sim.List{newRace()})
			if err != nil || errs[report.Seed] != nil || slices.Contains(slices.Delete(slices.Clone(errs), int(report.Seed), int(report.Seed)+1), nil) {
				t.Fatalf("the bundle is of seed %d (%v), and the writers got %v", report.Seed, err, errs)
			}
		}
	}
}

// manyFiles makes each step of publishing long enough to be killed in.
func manyFiles(r *sim.Rules[race]) {
	r.Files = func(*race, sim.Setup, []sim.Event) (map[string][]byte, error) {
		all := map[string][]byte{}
		for n := range 60 {
			all[fmt.Sprintf("f%02d", n)] = []byte("filler")
		}
		return all, nil
	}
}

const victimOut, victimStop = "LEMON_TEST_SIM_OUT", "LEMON_TEST_SIM_STOP"

// TestMain is also the process that is killed. It never ends by itself.
func TestMain(m *testing.M) {
	out := os.Getenv(victimOut)
	if out == "" {
		os.Exit(m.Run())
	}
	wait := func() {
		_ = os.WriteFile(filepath.Join(filepath.Dir(out), "waiting"), nil, 0o600)
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}
	_, err := newRace(manyFiles).Play(context.Background(), match(out, func(d *sim.Decision) error {
		if fmt.Sprint(d.Number) == os.Getenv(victimStop) {
			wait()
		}
		return stepper(d)
	}))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	wait()
}

// killAt kills a game once a path is there, or the game waits.
func killAt(t *testing.T, out, path string, decision int) {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	victim := exec.Command(self)
	victim.Env, victim.Stderr = append(os.Environ(), victimOut+"="+out, fmt.Sprint(victimStop, "=", decision)), os.Stderr
	stdin, err := victim.StdinPipe()
	check(t, err)
	defer stdin.Close()
	check(t, victim.Start())
	ended := make(chan error, 1)
	go func() { ended <- victim.Wait() }()
	for waiting := filepath.Join(filepath.Dir(out), "waiting"); !there(path) && !there(waiting) && len(ended) == 0; {
		runtime.Gosched()
	}
	check(t, victim.Process.Kill())
	holds(t, fmt.Sprint(<-ended), "killed")
}

func TestAKilledGameResumesToTheSameBytes(t *testing.T) {
	s := newRace(manyFiles)
	for _, c := range []struct {
		name, out, work string
		marks           []string
	}{
		{"a new folder", "out", "out.partial", []string{"out.partial/bundle.new/f30", "out"}},
		{"an archive", "out.tar.gz", "out.tar.gz.partial", []string{"out.tar.gz"}},
		{"an empty folder", "empty", "empty/.partial", []string{"empty/.partial/bundle.new/f30", "empty/actions.jsonl", "empty/f30", "empty/usage.json", "empty/manifest.json"}},
	} {
		fresh := func() (dir, out string) {
			dir = t.TempDir()
			check(t, os.Mkdir(filepath.Join(dir, "empty"), 0o700))
			return dir, filepath.Join(dir, c.out)
		}
		whole, out := fresh()
		play(t, s, match(out, stepper))
		for _, mark := range append(c.marks, c.work+"/bundle.new", "decision 5") {
			t.Run(c.name+" at "+mark, func(t *testing.T) {
				dir, out := fresh()
				var stop int
				var asked, unpaid []int
				if mark == "decision 5" {
					stop, unpaid = 5, []int{5, 7}
				}
				killAt(t, out, filepath.Join(dir, mark), stop)
				if bundle, err := sim.Open(out, sim.DefaultLimit); err == nil {
					_, err = sim.Verify(bundle, sim.List{s})
					check(t, err)
				} else if c.out != "empty" && there(out) {
					t.Fatalf("half a bundle is there: %v", err)
				}
				play(t, s, resumed(match(out, counting(&asked))))
				_ = os.Remove(filepath.Join(dir, "waiting"))
				if read(t, dir).mustEqual(t, read(t, whole)); !slices.Equal(asked, unpaid) || there(filepath.Join(dir, c.work)) {
					t.Errorf("it asked for %v, or has left its work folder", asked)
				}
			})
		}
	}
}
