package torture

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lemon/messages"
)

// file is one of a store's, which are mostly a hole: its bytes, then zeros up to its size.
type file struct {
	data []byte
	size int64
}

// store is a copy of a small store, by the names of its files.
type store map[string]file

func readStore(t *testing.T, home string) store {
	entries, err := os.ReadDir(filepath.Join(home, "data"))
	must(t, err)
	s := store{}
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		opened, err := os.Open(filepath.Join(home, "data", entry.Name()))
		must(t, err)
		data, err := io.ReadAll(io.LimitReader(opened, 1<<20))
		must(t, err)
		must(t, opened.Close())
		s[entry.Name()] = file{bytes.TrimRight(data, "\x00"), info.Size()}
	}
	return s
}

func (s store) restore(t *testing.T, home string) {
	dir := filepath.Join(home, "data")
	must(t, os.RemoveAll(dir))
	must(t, os.Mkdir(dir, 0o700))
	for name, f := range s {
		write(t, filepath.Join(dir, name), string(f.data))
		must(t, os.Truncate(filepath.Join(dir, name), f.size))
	}
}

// newest returns the name of the last file of a kind.
func (s store) newest(suffix string) string {
	return slices.Max(slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(name string) bool { return !strings.HasSuffix(name, suffix) }))
}

func noise(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// damages are what a power cut can leave of a write that had reached a byte.
var damages = []struct {
	name string
	do   func(f file, at int, random *rand.Rand) file
}{
	{"truncated", func(f file, at int, _ *rand.Rand) file { return file{f.data[:at], int64(at)} }},
	{"zeroed", func(f file, at int, _ *rand.Rand) file { return file{f.data[:at], f.size} }},
	{"noise", func(f file, at int, random *rand.Rand) file {
		return file{slices.Concat(f.data[:at], noise(random, 4096)), f.size}
	}},
	{"erased flash", func(f file, at int, _ *rand.Rand) file {
		return file{slices.Concat(f.data[:at], bytes.Repeat([]byte{0xff}, 4096)), f.size}
	}},
	{"one bad sector", func(f file, at int, random *rand.Rand) file {
		return file{slices.Concat(f.data[:at], noise(random, 512), f.data[min(at+512, len(f.data)):]), f.size}
	}},
}

// cutTheLog damages a killed node's log from some byte on, as if the power had gone
// while that byte was written. All that was acknowledged before then must be there.
func cutTheLog(t *testing.T, lemon string, cuts int) {
	w := newWorld(t, lemon, t.TempDir())
	n, random := w.hub, dice(4)
	n.start()
	// An entry ends in a checksum, whose four bytes may be zeros.
	written := func() int { s := readStore(t, n.home); return len(s[s.newest(".mem")].data) + 4 }
	var turns []turn
	for i := range 6 {
		// Every other prompt is large enough for the value log.
		request := messages.Submit{SessionKey: fmt.Sprint("s", i), Prompt: "plain@cut" + strings.Repeat(" lemon", i%2*12000)}
		id := ask[messages.Accepted](n, "chat.send", request).RunID
		acceptedAt := written()
		turns = append(turns, turn{acceptedAt, ask[messages.Run](n, "agent.wait", map[string]string{"runId": id}), written()})
	}
	n.kill()
	whole := readStore(t, n.home)
	log, values := whole.newest(".mem"), whole.newest(".vlog")

	for i := range cuts {
		damage, damaged, end := damages[i%len(damages)], maps.Clone(whole), len(whole[log].data)
		at := random.IntN(end)
		if random.IntN(2) == 0 { // where a write begins, with the lengths of what follows
			at = min(turns[random.IntN(len(turns))].endedAt-4+random.IntN(4), end)
		}
		damaged[log] = damage.do(whole[log], at, random)
		// The value log is synced first, so only what no commit names can be torn.
		tail := whole[values]
		tail.data = append(slices.Clone(tail.data), 0, 0, 0, 0)
		damaged[values] = damage.do(tail, len(tail.data), random)
		damaged.restore(t, n.home)
		if survives(n, turns, at); t.Failed() {
			t.Fatalf("that was the log %s at byte %d of %d", damage.name, at, end)
		}
	}
	t.Logf("seed %d: %d cuts in a log of %d bytes", *seed, cuts, len(whole[log].data))
}

// turn is a run, and the log's length once it was accepted and once it had ended.
type turn struct {
	acceptedAt int
	receipt    messages.Run
	endedAt    int
}

func survives(n *node, turns []turn, cut int) {
	t := n.t
	defer n.kill()
	if n.launch(); !n.connect() {
		t.Errorf("the node did not start (%s)", n.process.Exit())
		return
	}
	// What is written after the damage must outlast a kill too.
	id := ask[messages.Accepted](n, "chat.send", messages.Submit{Prompt: "plain@next"}).RunID
	n.kill()
	n.start()
	await(t, "the runs to end", n.idle)
	runs := map[string]messages.Run{}
	for _, run := range n.runs() {
		if runs[run.RunID] = run; run.Status != messages.Completed {
			t.Errorf("a run ended as %+v", run)
		}
	}
	if _, kept := runs[id]; !kept {
		t.Error("a run that was accepted after the cut is lost")
	}
	for i, turn := range turns {
		run, kept := runs[turn.receipt.RunID]
		if turn.acceptedAt <= cut && !kept || turn.endedAt <= cut && !reflect.DeepEqual(run, turn.receipt) {
			t.Errorf("turn %d was %+v, and is now %+v", i, turn, run)
		}
	}
}
