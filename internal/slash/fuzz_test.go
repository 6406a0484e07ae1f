package slash_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"lemon/internal/ai/aitest"
	"lemon/internal/keeper"
	"lemon/internal/node"
	"lemon/internal/slash"
	"lemon/messages"
)

func TestMain(m *testing.M) {
	keeper.Main()
	os.Exit(m.Run())
}

func FuzzACommandIsItsNameAndAllThatFollows(f *testing.F) {
	for _, text := range []string{"/new", " /Q\u00a0two\nlines ", "/\u212aanban a", "new", "//new", "/ new", "/newer"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		command, args, found := slash.Parse(text)
		if !found {
			return
		}
		name := strings.Fields(text)[0]
		if _, rest, _ := strings.Cut(text, name); name[0] != '/' || args != strings.TrimSpace(rest) {
			t.Fatalf("it is /%s with %q", command.Name, args)
		}
		if again, same, _ := slash.Parse("/" + command.Name + " " + args); again.Name != command.Name || same != args {
			t.Fatalf("/%s with %q is read back as /%s with %q", command.Name, args, again.Name, same)
		}
	})
}

// start returns a node whose clock stands still, and whose one model refuses all.
func start(f *testing.F) slash.Node {
	model := aitest.Start(func(aitest.Request) aitest.Reply { return aitest.Refuse(400, "no") })
	f.Cleanup(model.Close)
	home, now := f.TempDir(), time.Date(2030, 1, 7, 12, 0, 0, 0, time.UTC)
	settings := fmt.Appendf(nil, "[defaults]\nmodel = 'test:model'\n[providers.test]\nbase_url = %q\n", model.URL)
	if err := os.WriteFile(filepath.Join(home, "config.toml"), settings, 0o600); err != nil {
		f.Fatal(err)
	}
	running, err := node.Start(f.Context(), node.Options{
		Home: home, Cwd: f.TempDir(), Listen: "127.0.0.1:0", Environ: []string{"HOME=" + home}, Now: func() time.Time { return now },
	})
	if err != nil {
		f.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(f.Context()))
	stopped := make(chan error)
	go func() { stopped <- running.Wait(ctx) }()
	f.Cleanup(func() {
		cancel()
		if err := <-stopped; err != nil {
			f.Error(err)
		}
	})
	commands := running.Channels().Node
	for _, provider := range commands.Config.Latest().DescribeProviders() {
		if provider.Usable && provider.ID != "test" {
			f.Fatalf("/model could ask %s, which is not the test's", provider.ID)
		}
	}
	return commands
}

// newCall is from a conversation of its own, so that no model that one input has chosen is asked by the next.
func newCall(n slash.Node, sender uint8, args string) *slash.Call {
	id := strings.ToLower(rand.Text()[:10])
	chat := "memory:default:dm:" + id
	route := []messages.Route{
		{Audience: messages.Owner, Chat: chat, Sender: "1"}, {Audience: messages.Owner}, {Chat: chat, Sender: "1"}, {Audience: messages.Public, Chat: chat, Sender: "1"},
	}[sender%4]
	return &slash.Call{
		Node: n, ID: id, Args: args, First: id, Place: &slash.Place{}, Owner: sender&4 == 0, Who: "Someone",
		Request: messages.Submit{SessionKey: id, IdempotencyKey: id, ReplyTo: route},
		Pin:     func(value string) (string, error) { return value, nil },
		Decide:  func(string, messages.Decision) (string, error) { return "Decided.", nil },
		Trigger: func(mode string) (string, error) { return mode, nil },
	}
}

func FuzzAnyArgumentsGetAReplyOrARefusal(f *testing.F) {
	n, table := start(f), slash.Table()
	examples := map[string][]string{
		"new": {"hello"}, "resume": {"1"}, "stop": {"all"}, "queue": {"later"}, "bg": {"look", "result 1", "cancel"}, "btw": {"why?"},
		"remind": {"in 20m tea", "tomorrow 9am call", "every weekday 8:30 stand up"}, "unremind": {"cron_1"}, "heartbeat": {"every 30m look", "pause", "clear"},
		"cron": {"add weekdays at 9:30: news", "add */5 * * * *: look", "pause cron_1"}, "goal": {"tidy up", "set tidy up", "start 3", "resume 2", "stop graceful"},
		"kanban": {"create work", "add work title\nmore", "work", "work/1", "move work/1 done", "comment work/1 so", "retry work/1", "stop work"},
		"model":  {"test", "test:other chat", "test:#00", "mod page 2"}, "thinking": {"high chat"}, "compact": {"the names"}, "cwd": {"~/", "default"},
		"timezone": {"Europe/Paris"}, "blueprints": {"inspect weekly-review", "preview weekly-review", "activate weekly-review 00"},
		"trigger": {"all"}, "approve": {"ab12 always"},
	}
	for i, command := range table {
		f.Add(uint8(i), uint8(6), "")
		for _, args := range append(examples[command.Name], "") {
			f.Add(uint8(i), uint8(0), args)
		}
	}
	f.Fuzz(func(t *testing.T, which, sender uint8, typed string) {
		// Every client decodes JSON or mail, and so has only valid text to give.
		text := "/" + table[int(which)%len(table)].Name + " " + strings.ToValidUTF8(typed, "\ufffd")
		command, args, _ := slash.Parse(text)
		reply, err := command.Run(t.Context(), newCall(n, sender, args))
		if err != nil {
			if refusal, coded := errors.AsType[*messages.Error](err); !coded || refusal.Code == messages.CodeInternal || !utf8.ValidString(err.Error()) {
				t.Fatalf("%q fails with %q, which is not for its sender to read", text, err)
			}
			return
		}
		if !utf8.ValidString(reply.Text) || reply.Text == "" && reply.Submit == nil {
			t.Fatalf("%q is answered with %q", text, reply.Text)
		}
		for _, choice := range reply.Choices {
			if _, _, found := slash.Parse(choice.Command); !found || len(choice.Command) > 64 || choice.Label == "" {
				t.Fatalf("%q offers %q, which no button can hold", text, choice)
			}
		}
	})
}
