package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"lemon/internal/ai/aitest"
	"lemon/internal/keeper"
)

// deadline only ends a test that would otherwise hang.
const deadline = 30 * time.Second

const rightKey = "key-that-is-right"

func TestMain(m *testing.M) {
	keeper.Main()
	testscript.Main(m, map[string]func(){"lemon": main})
}

// reply is the model of these tests. For a prompt that ends in "do: COMMAND" it
// calls bash and reports the result. Otherwise it lists what
// the user has said.
func reply(request aitest.Request) aitest.Reply {
	if request.Authorization != "Bearer "+rightKey {
		return aitest.Refuse(401, "Incorrect API key provided")
	}
	if result, called := request.ToolResult(); called {
		return aitest.Say("result: " + result)
	}
	// What was recalled comes first, and is not obeyed.
	parts := strings.Split(request.Prompt(), "<<<END_EXTERNAL_UNTRUSTED_CONTENT>>>\n\n")
	if _, rest, found := strings.Cut(parts[len(parts)-1], "do: "); found {
		command, _, _ := strings.Cut(rest, "\n")
		return aitest.Call("bash", map[string]any{"command": command})
	}
	var heard []string
	for _, message := range request.Messages {
		if message.Role == "user" {
			heard = append(heard, message.Content)
		}
	}
	return aitest.Say("heard: " + strings.Join(heard, "\n"))
}

// newHome makes a Lemon home under dir whose model is [reply], and returns the
// environment that selects it.
func newHome(t *testing.T, dir string) []string {
	t.Helper()
	model := aitest.Start(reply)
	t.Cleanup(model.Close)
	home := filepath.Join(dir, "home")
	config := fmt.Sprintf("[defaults]\nmodel = 'test:model'\n[providers.test]\nbase_url = %q\napi_key = %q\n", model.URL, rightKey)
	if err := os.MkdirAll(home, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	// The race detector otherwise lingers for a second in every process.
	return []string{"LEMON_HOME=" + home, "HOME=" + dir, "MODEL_URL=" + model.URL, "NO_COLOR=1", "GORACE=atexit_sleep_ms=0"}
}

func eventually(holds func() bool) bool {
	for end := time.Now().Add(deadline); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			return false
		}
	}
	return true
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			// `env $FAR lemon` and `env $NEW lemon` are commands on other machines.
			for _, other := range []string{"FAR", "NEW"} {
				dir := filepath.Join(env.WorkDir, strings.ToLower(other))
				newHome(t, dir)
				env.Setenv(other, "LEMON_HOME="+filepath.Join(dir, "home"))
			}
			env.Vars = append(env.Vars, newHome(t, env.WorkDir)...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "until": until, "field": field, "expand": expand, "occupy": occupy, "fill": fill,
		},
	})
}

// exits CODE COMMAND... is exec for a command that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		failure, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap it
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = failure.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// until PATTERN COMMAND... repeats a command until it succeeds and its output matches.
func until(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	if !eventually(func() bool { return ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) }) {
		ts.Fatalf("no output matched %s", args[0])
	}
}

// field PATH VALUE checks that stdout is one JSON document, with VALUE at a
// path such as 0.error.code. "field PATH -> NAME" sets a variable instead.
func field(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], ".") {
		switch container := value.(type) {
		case map[string]any:
			value = container[step]
		case []any:
			if value = len(container); step != "length" {
				i, err := strconv.Atoi(step)
				ts.Check(err)
				value = container[i]
			}
		}
	}
	switch got := fmt.Sprint(value); {
	case args[1] == "->" && value != nil:
		ts.Setenv(args[2], got)
	case got != args[1]:
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}

// expand FILE makes FILE, with its variables expanded, the user's configuration.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs("home/config.toml"), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}

// occupy NAME sets a variable to a port of the test's own, which hangs up on every caller.
func occupy(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Defer(func() { listener.Close() })
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			caller.Close()
		}
	}()
	ts.Setenv(args[0], listener.Addr().String())
}

// fill FILE N TEXT writes N copies of TEXT, in which escapes are as in Go.
func fill(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	text, err := strconv.Unquote(`"` + args[2] + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Repeat(text, n)), 0o600))
}
