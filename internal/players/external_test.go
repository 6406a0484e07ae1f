package players_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"lemon/internal/players"
	"lemon/scenarios/sim"
	"lemon/scenarios/tictactoe"
)

// agent returns a shell script that notes its pid and what it hears, and runs
// onRequest for each decision_request, with $turn set. It has `call NAME
// ARGUMENTS [TURN]`, and answers a tool_result with a step of 5.
func (g *table) agent(onRequest string) players.Spec {
	g.write("agent.sh", `echo $$ >> pids
call() { printf '{"type":"tool_call","name":"%s","arguments":%s,"turn":%s}\n' "$1" "$2" "${3:-null}"; }
while read -r line; do
	printf '%s\n' "$line" >> heard
	turn=${line##*'"turn":'}; turn=${turn%%,*}
	case $line in
	*'"type":"decision_request"'*) `+onRequest+` ;;
	*'"type":"tool_result"'*) call step '{"size":5}' $turn ;;
	esac
done`)
	return players.Spec{Command: "exec sh ./agent.sh --token hunter2"}
}

// running counts the agents that are alive, of those that have started.
func (g *table) running() (count int) {
	for pid := range strings.FieldsSeq(g.read("pids")) {
		if syscall.Kill(must(strconv.Atoi(pid)), 0) == nil {
			count++
		}
	}
	return count
}

func TestAProgramHearsTheProtocol(t *testing.T) {
	g := newTable(t, 0, hang)
	g.match.Setup = must(g.scenario.NewSetup(7, "carried", nil))
	spec := g.agent(`env > environment; echo; call ' Look' '{}'`)
	outcome := must(g.play(spec))
	equal(t, "sum, with the porter's turn declined", outcome.Metric, 10)
	equal(t, "usage", outcome.Usage, sim.Tally{Decisions: 2})
	equal(t, "seat", outcome.Seats[0].Name, "agent.sh")

	heard := strings.Split(strings.TrimSpace(g.read("heard")), "\n")
	if len(heard) != 6 {
		t.Fatalf("the program heard:\n%s", g.read("heard"))
	}
	equal(t, "hello", heard[0], `{"type":"hello","protocol":"lemon_sim.external.v0","sim_id":"steps_7","scenario":"steps","seat":"walker","preset":"carried","seed":7,"max_days":3,"max_turns":null}`)
	holds(t, heard[3], `"turn":2,`, `"seat":"walker"`, `"system_prompt":"Walk far."`, `"sections":[{"name":"day","text":"Day 3."}`, `{"name":"look","description":"Look ahead.","parameters":{`)
	equal(t, "result", heard[4], `{"name":"look","result":{"details":{},"is_error":false,"text":"A road."},"turn":2,"type":"tool_result"}`)
	equal(t, "end", heard[5], `{"reason":"run_complete","type":"game_over"}`)

	if environment := g.read("environment"); !strings.Contains(environment, "PATH=") || strings.Contains(environment, apiKey) {
		t.Errorf("the program's environment is:\n%s", environment)
	}
	if bundle := string(must(json.Marshal(g.bundle()))); strings.Contains(bundle, "hunter2") {
		t.Error("the bundle holds the program's arguments")
	}
	must(g.play(spec))
	equal(t, "programs started, after resuming the finished game", len(strings.Fields(g.read("pids"))), 1)
	equal(t, "programs left", g.running(), 0)
}

func TestALateCallIsDropped(t *testing.T) {
	g := newTable(t, 2, hang)
	g.Timeout = 2 * time.Second
	outcome := must(g.play(g.agent(`[ $turn = 1 ] || { call step '{"size":9}' 1; call step '{"size":2}' 2; }`)))
	equal(t, "sum", outcome.Metric, 2)
	equal(t, "fallbacks", outcome.Usage.Fallbacks, 1)
	holds(t, g.bundle()["actions.jsonl"], `"fallback_reason":"timeout"`)
}

func TestAProgramsCallsAreBounded(t *testing.T) {
	g := newTable(t, 1, hang)
	outcome := must(g.play(players.Spec{Command: `yes '{"type":"tool_call","name":"look","arguments":{}}' & cat >/dev/null`}))
	equal(t, "fallbacks", outcome.Usage.Fallbacks, 1)
	equal(t, "calls", strings.Count(g.bundle()["actions.jsonl"], `"look"`), 3)
}

func TestABrokenProgramPausesTheGame(t *testing.T) {
	for command, want := range map[string][]string{
		"./missing": {"exit status 127", "missing"},
		"yes noise | head -c 99999 >&2; echo no map >&2; exit 3": {"exit status 3", `no map"`},
		"sleep 600 & exit 0":                        {"exit status 0"},
		"exec >&-; cat >/dev/null":                  {"closed its output"},
		"echo Thinking...; cat >/dev/null":          {`printed "Thinking..."`, "stderr"},
		`echo '{"type":"tool_call","name":"step"}'`: {"is not a call"},
		"cat":                             {"is not a call", "hello"},
		"head -c 2000000 /dev/zero":       {"more than 1 MiB"},
		"echo " + apiKey + " >&2; exit 1": {"[redacted]"},
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			_, err := newTable(t, 1, hang).play(players.Spec{Command: command, Name: "bot"})
			wantError(t, err, sim.CodePaused, append(want, "decision 1: bot, as walker")...)
		})
	}
}

func TestAProgramThatCannotStartPausesTheGame(t *testing.T) {
	g := newTable(t, 1, hang)
	g.Dir += "/nowhere"
	_, err := g.play(players.Spec{Command: "./bot"})
	wantError(t, err, sim.CodePaused, "bot, as walker", "cannot start", "nowhere")
}

func TestAProgramThatNeverAnswersPausesTheGameAndIsKilled(t *testing.T) {
	g := newTable(t, 9, hang)
	g.Timeout = 20 * time.Millisecond
	_, err := g.play(players.Spec{Command: "trap '' TERM; echo $$ > pids; exec sleep 600"})
	wantError(t, err, sim.CodePaused, "decision 3", "flushes its output")
	equal(t, "programs left", g.running(), 0)
}

func TestTheDocumentedAgentPlays(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("the documented agent needs python3")
	}
	g := newTable(t, 1, hang)
	g.write("agent.py", string(regexp.MustCompile("(?s)```python\n(.*?)```").FindSubmatch(must(os.ReadFile("../../docs/sim-players.md")))[1]))
	g.scenario = tictactoe.Scenario()
	g.match.Setup = must(g.scenario.NewSetup(1, "", nil))
	agent := must(players.Parse("external:python3 agent.py"))
	outcome := must(g.play(agent, agent))
	equal(t, "X's points", outcome.Metric, 1)
	equal(t, "usage", outcome.Usage, sim.Tally{Decisions: 7})
}
