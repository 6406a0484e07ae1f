// Package tooltest holds every tool to one contract.
//
// It makes calls up from a tool's schema, in a folder and against a loopback server of
// its own. Awkward text is planned with every tool, but never run as an address, nor by
// a tool that executes.
package tooltest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"lemon/internal/ai"
	"lemon/internal/ai/aitest"
	"lemon/internal/contract"
	"lemon/internal/tools"
)

const (
	// File is in the working directory of every call, and holds [Outside].
	File = "sample.txt"
	// Outside stands for a stranger's words. A test's own servers can say it too.
	Outside = "zest-of-a-stranger"
)

// Subject is a tool under test. Only Tool is needed.
type Subject struct {
	Tool tools.Tool
	// Calls are arguments that must work, as JSON. $URL in them is a page that holds [Outside].
	Calls []string
	// Endless are the arguments of a call that goes on until it is cancelled.
	Endless string
	// Env completes the place of a call, as with a shell.
	Env func(*testing.T, *tools.Env)
	// Changes counts what the suite cannot see for itself, such as a store's commits.
	Changes func() int64
}

// Contract is what every tool must do.
func Contract(t *testing.T, subject Subject) {
	for _, clause := range []struct {
		name string
		test func(*bench)
	}{
		{"the spec is valid and stable", hasSoundSpec},
		{"every protocol offers it", isOffered},
		{"planning has no effect", plansOnly},
		{"malformed arguments are refused", refusesMalformed},
		{"calls keep to their effect, and mark outside text", keepsItsWord},
		{"awkward arguments cause no panic", survivesAwkward},
		{"a cancelled call returns", stopsWhenCancelled},
	} {
		t.Run(clause.name, func(t *testing.T) { clause.test(newBench(t, subject)) })
	}
}

func hasSoundSpec(b *bench) {
	spec := b.Tool.Spec()
	if !regexp.MustCompile(`^[a-zA-Z_][\w-]{0,63}$`).MatchString(spec.Name) {
		b.Errorf("the name %q is not a letter and up to 63 letters, digits, _ and -", spec.Name)
	}
	if strings.TrimSpace(spec.Description) == "" {
		b.Error("there is no description")
	}
	if spec.Effect < tools.Reads || spec.Effect > tools.Executes {
		b.Errorf("there is no effect %d", spec.Effect)
	}
	var parsed jsonschema.Schema
	err := json.Unmarshal(spec.Schema, &parsed)
	if err == nil {
		_, err = parsed.Resolve(nil)
	}
	if err != nil || parsed.Type != "object" {
		b.Fatalf("the schema is not that of an object (%v): %s", err, spec.Schema)
	}
	for _, fault := range b.schema.faults("arguments") {
		b.Error(fault)
	}
	var asking sync.WaitGroup
	for range 4 {
		asking.Go(func() {
			if again := b.Tool.Spec(); !reflect.DeepEqual(again, spec) {
				b.Errorf("the spec changes, which spoils providers' caches: %+v", again)
			}
		})
	}
	asking.Wait()
}

func isOffered(b *bench) {
	request := ai.Request{
		Model: "model", Messages: []ai.Message{{Role: ai.User, Content: ai.Text("hello")}},
		Tools: []ai.Tool{{Name: b.spec.Name, Description: b.spec.Description, Schema: b.spec.Schema}},
	}
	for _, api := range ai.APIs() {
		server := aitest.StartAPI(api, func(sent aitest.Request) aitest.Reply { return aitest.Say(fmt.Sprint(sent.Tools)) })
		b.Cleanup(server.Close)
		endpoint := ai.Endpoint{ID: "test", API: api, BaseURL: server.URL, APIKey: "the-key-of-the-model"}
		provider, err := ai.New(endpoint)
		b.must(err)
		if reply, err := provider.Stream(b.Context(), request, func(ai.Delta) {}); reply.Text() != "["+b.spec.Name+"]" || server.Refused() != nil {
			b.Fatalf("%s does not offer it: %q, %v", api, server.Refused(), err)
		}
		plain := request
		plain.Tools = []ai.Tool{request.Tools[0]}
		plain.Tools[0].Plain = b.spec.Plain
		provider, err = ai.New(endpoint) // the first remembers the tool
		b.must(err)
		_, err = provider.Stream(b.Context(), plain, func(ai.Delta) {})
		if b.must(err); !bytes.Equal(server.Requests()[0].Body, server.Requests()[1].Body) {
			b.Errorf("its schema is marked as plain, but %s needs it fitted: %s", api, b.spec.Schema)
		}
	}
}

func plansOnly(b *bench) {
	before := b.world()
	planAll := func() {
		for _, arguments := range b.plausible() {
			first, _ := b.plan(arguments)
			if again, _ := b.plan(arguments); again.Summary != first.Summary || again.Preview != first.Preview {
				b.Fatalf("%s is planned as %q and then as %q, so that no approval would outlast a restart", arguments, first.Summary+first.Preview, again.Summary+again.Preview)
			}
		}
	}
	// Others may commit too, but not in every round.
	for round := 1; ; round++ {
		count := b.Changes()
		if planAll(); b.Changes() == count {
			break
		} else if round == 100 {
			b.Fatal("each round of planning adds to the count of changes")
		}
		time.Sleep(time.Duration(round) * time.Millisecond)
	}
	if after := b.world(); !reflect.DeepEqual(before, after) {
		b.Errorf("planning changed the world from\n%+v\nto\n%+v", before, after)
	}
}

func refusesMalformed(b *bench) {
	for _, arguments := range b.schema.malformed(b.url) {
		if plan, err := b.plan(arguments); err == nil {
			if _, err := b.run(arguments, plan, 0); err == nil {
				b.Errorf("the malformed %.200s is taken", arguments)
			}
		}
	}
}

func keepsItsWord(b *bench) {
	for i, arguments := range b.plausible() {
		given, limit := i < len(b.Calls), glance
		if given {
			limit = 0
		}
		b.furnish()
		before := b.world().project
		plan, err := b.plan(arguments)
		if err == nil {
			_, err = b.run(arguments, plan, limit)
		}
		if given && err != nil {
			b.Errorf("%s fails: %v", arguments, err)
		}
		if after := b.world().project; (b.spec.Effect < tools.Edits || plan.Cleared) && !reflect.DeepEqual(before, after) {
			b.Errorf("%s needs no leave to edit, but changed the project from %q to %q", arguments, before, after)
		}
	}
}

func survivesAwkward(b *bench) {
	for _, call := range b.schema.awkward(b.url) {
		if plan, err := b.plan(call.arguments); err == nil && call.harmless && b.spec.Effect != tools.Executes {
			_, _ = b.run(call.arguments, plan, blink)
		}
	}
	for _, state := range []string{`null`, `7`, `[null]`, `{"a":[]}`} { // an imported history may hold anything
		b.env.State = json.RawMessage(state)
		for _, arguments := range b.schema.plausible(b.url) {
			if plan, err := b.plan(arguments); err == nil {
				_, _ = b.run(arguments, plan, blink)
			}
		}
	}
}

func stopsWhenCancelled(b *bench) {
	b.stalled.Store(true)
	for _, arguments := range b.plausible() {
		for _, limit := range []time.Duration{-1, blink} {
			if plan, err := b.plan(arguments); err == nil {
				_, _ = b.run(arguments, plan, limit)
			}
		}
	}
	if b.Endless != "" {
		arguments := strings.ReplaceAll(b.Endless, "$URL", b.url)
		plan, err := b.plan(arguments)
		b.must(err)
		if result, err := b.run(arguments, plan, glance); err == nil {
			b.Errorf("%s was cut short, but reports success: %q", arguments, result.Text)
		}
	}
}

// How long a made-up call may go on, as it may be one that waits.
const (
	blink  = 10 * time.Millisecond
	glance = 200 * time.Millisecond
)

// plan checks what holds for every plan.
func (b *bench) plan(arguments string) (plan tools.Plan, err error) {
	b.Helper()
	contract.Returns(b.T, "planning "+arguments, func() { plan, err = b.Tool.Plan(b.env, json.RawMessage(arguments)) })
	switch {
	case err == nil && plan.Run == nil:
		b.Fatalf("%.200s has neither a Run nor an error", arguments)
	case err != nil && strings.TrimSpace(err.Error()) == "":
		b.Errorf("%.200s is refused without a reason", arguments)
	case err != nil && strings.Contains(err.Error(), Outside):
		b.Errorf("the refusal of %.200s, which is never fenced, has outside text: %v", arguments, err)
	}
	return plan, err
}

// run checks what holds for every result. It cancels the call after limit, unless that is 0.
func (b *bench) run(arguments string, plan tools.Plan, limit time.Duration) (result tools.Result, err error) {
	b.Helper()
	ctx, cancel := context.WithCancelCause(b.Context())
	defer cancel(nil)
	if cause := errors.New("the run was cancelled"); limit < 0 {
		cancel(cause)
	} else if limit > 0 {
		defer time.AfterFunc(limit, func() { cancel(cause) }).Stop()
	}
	contract.Returns(b.T, "running "+arguments, func() { result, err = plan.Run(ctx) })
	b.env.CallID = rand.Text()
	if text := fmt.Sprint(err, result.Text); strings.Contains(text, Outside) && !result.Untrusted {
		b.Errorf("%.200s gives outside text that is not Untrusted: %.300s", arguments, text)
	}
	if result.State != nil && !json.Valid(result.State) {
		b.Errorf("%.200s leaves a state that is not JSON: %.200s", arguments, result.State)
	}
	return result, err
}
