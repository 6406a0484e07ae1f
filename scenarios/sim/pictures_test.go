package sim_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lemon/scenarios/sim"
)

const hostile = "</script><!--<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">\u202e{{title}}&lt;"

// hostileGame has a player's words wherever a page could show them.
func hostileGame(t *testing.T) string {
	t.Helper()
	m := match(newOut(t), opening(stepper, calling("say", sim.Args{"text": hostile}, nil), calling(hostile, nil, nil), failing(sim.ErrTimeout)))
	m.Setup.ID, m.Setup.Seed, m.Seats[0].Name = "</title>"+hostile, 1<<60+1, hostile
	play(t, newRace(func(r *sim.Rules[race]) {
		frame, start := r.Frame, r.Start
		r.Start = func(setup sim.Setup, log *sim.Log) (*race, error) {
			log.Emit("</script>", map[string]any{hostile: []string{hostile}})
			return start(setup, log)
		}
		r.Frame = func(w *race) sim.Frame {
			f := frame(w)
			f.Charts = append(f.Charts, sim.Chart{Name: hostile, Lines: map[string]float64{hostile: 0, "__proto__": 0}}, sim.Chart{Name: "No lines"})
			f.Tables = append(f.Tables, sim.Table{Name: hostile, Head: []string{hostile}, Rows: [][]string{{hostile}}}, sim.Table{Name: "No rows"})
			return f
		}
	}), m)
	return m.Out
}

func TestNoTextBecomesMarkupInThePage(t *testing.T) {
	tags := func(bundle files) string {
		return strings.Join(regexp.MustCompile(`<[!/a-zA-Z]\w*`).FindAllString(bundle["replay.html"], -1), " ")
	}
	bundle := read(t, hostileGame(t))
	if got, want := tags(bundle), tags(played(t, nil)); got != want {
		t.Errorf("the tags are\n%s\nwant\n%s", got, want)
	}
	holds(t, bundle["replay.html"], `content="default-src 'none'; script-src 'sha256-`)
}

func TestReplayJSONHasTheMomentsAndNoEvents(t *testing.T) {
	var moments []struct {
		Label  string
		Events int
		Charts []sim.Chart
	}
	text := played(t, nil)["replay.json"]
	check(t, json.Unmarshal([]byte(text), &moments))
	if got := fmt.Sprint(moments); strings.Contains(text, "payload") ||
		!strings.HasPrefix(got, "[{Lap 1 1 [{Distance map[Ann:0 Bob:0]}]} {Lap 2 3 ") || !strings.HasSuffix(got, "{Lap 4 8 [{Distance map[Ann:4 Bob:3]}]}]") {
		t.Errorf("the moments are %s", text)
	}
}

// browse returns the document that Chromium makes of a page, without its scripts
// and style. Anything on the console, such as a breach of the policy, is an error.
func browse(t *testing.T, dir, fragment string, flags ...string) string {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("this test needs chromium on the PATH")
	}
	// Not t.TempDir: Chromium's children may still be writing there as it ends.
	home, err := os.MkdirTemp("", "chromium") //nolint:usetesting // see above
	check(t, err)
	defer os.RemoveAll(home)
	flags = append(flags, "--headless", "--dump-dom", "--enable-logging=stderr", "--user-data-dir="+home,
		"--disable-background-networking", "--disable-component-update", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	var console bytes.Buffer
	browser := exec.CommandContext(t.Context(), chromium, append(flags, "file://"+filepath.Join(dir, "replay.html")+fragment)...)
	browser.Env, browser.Stderr = append(os.Environ(), "HOME="+home), &console
	document, err := browser.Output()
	if err != nil && strings.Contains(console.String(), "sandbox") {
		t.Skip("this test needs a Chromium whose sandbox works for this user")
	}
	if err != nil || strings.Contains(console.String(), ":CONSOLE") {
		t.Fatalf("chromium: %v\n%s", err, &console)
	}
	_, page, _ := strings.Cut(string(document), "</style>")
	page, _, _ = strings.Cut(page, `<script type="text/plain"`)
	return page
}

// reading returns a document's text, with a space for each run of tags.
func reading(document string) string {
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(document, " "))), " ")
}

func TestThePageShowsALinkedMomentAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	document := browse(t, hostileGame(t), "#moment=2")
	text, shown := reading(document), strings.ReplaceAll(hostile, "\u202e", "[U+202E]")
	holds(t, text,
		"seed 1152921504606846977 goal 4", "Result at 4 slips 2",
		"Ann won "+shown+" model 4 Bob steady scripted 3", "Ann 6 2 1 60 $1.5000",
		"Distance", "Ann 2 Bob 2", "Track 2 2", "Left Seat Steps Ann 2", shown+" "+shown+" "+shown, "No rows Nothing.",
		"What happened since Lap 2 4 said Ann "+shown+" 5 action rejected Ann the turn ended without a move", "7 fallback move Ann timeout 8 ran Ann")
	holds(t, document, `href="#moment=2">Lap 3</a>`, `<path class="cursor" d="M500.0 0V1000">`, `class="board marks"`)
	markup := regexp.MustCompile(`"[^"]*"`).ReplaceAllString(document, "")
	if strings.Contains(markup, "<img") || strings.Contains(text, "\u202e") || strings.Contains(document, "NaN") {
		t.Errorf("the document is %s", document)
	}
}

// The keys are pressed by a script that the test adds, with the policy taken out.
func TestThePageFollowsItsControls(t *testing.T) {
	t.Parallel()
	const script = `<script>
		const seen = [], key = (key, shiftKey) => () => dispatchEvent(new KeyboardEvent("keydown", {key, shiftKey}));
		const note = () => seen.push(byId("play").textContent + " " + byId("link").textContent);
		const drag = () => { scrubber.value = 2; scrubber.dispatchEvent(new Event("input")); };
		for (const act of [() => {}, key("Home"), key("ArrowLeft"), key("ArrowRight"), key("ArrowRight", true), () => byId("back").click(), drag, key(" "), key(" "), key("End"), key(" ")]) {
			act();
			note();
		}
		setTimeout(() => { note(); byId("summary").textContent = seen.join("; ") + " " + location.hash; }, 20000);
	</script>`
	page := played(t, nil).with("replay.html", "Content-Security-Policy", "None")
	page["replay.html"] += script
	holds(t, reading(browse(t, page.write(t, t.TempDir()), "#moment=999", "--virtual-time-budget=30000")),
		"Play Lap 4, the end; Play Lap 1; Play Lap 1; Play Lap 2; Play Lap 4, the end; Play Lap 4; Play Lap 3; "+
			"Pause Lap 4; Play Lap 4; Play Lap 4, the end; Pause Lap 1; Play Lap 4, the end #moment=4")
}

// longGame has as many moments and events as ten years of a vending machine.
func longGame(t *testing.T, out string) {
	m := match(out, nil)
	m.Setup.Settings["goal"] = 3650
	_, err := newRace(func(r *sim.Rules[race]) {
		r.Strategies[0].Play = func(w *race, turn sim.Turn, _ *sim.Rand) []sim.Call {
			return append(slices.Repeat(sim.Move("say", sim.Args{"text": "Good morning"}), 18), w.step(turn)...)
		}
	}).Play(t.Context(), m)
	check(t, err)
}

func TestALongGamesPageOpens(t *testing.T) {
	t.Parallel()
	out := newOut(t)
	longGame(t, out)
	document := browse(t, out, "#moment=3000")
	if holds(t, reading(document), "events 138,682", "Ann 3,000 Bob 3,000", "since Lap 3000 113963 said Ann Good morning"); strings.Count(document, "<li") != 38 {
		t.Errorf("it shows %d events", strings.Count(document, "<li"))
	}
}
