package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lemon/internal/channels"
	"lemon/internal/channels/channeltest"
	"lemon/internal/channels/telegram/telegramtest"
)

// bot is a desk with a local Telegram.
type bot struct {
	desk
	*telegramtest.Server
}

// newBot leaves the channel to be set up.
func newBot(t *testing.T) bot {
	b := bot{newDesk(t), telegramtest.Start(t)}
	b.appendTo("home/config.toml", "[gateway.outbox]\nretry_ms = 20\n")
	return b
}

func newWorkingBot(t *testing.T) bot {
	b := newBot(t)
	b.appendTo("home/config.toml", b.Config(1))
	return b
}

func (b bot) texts(who channeltest.Person) (texts []string) {
	for _, message := range b.Shown(who) {
		texts = append(texts, strings.TrimSpace(message.Text))
	}
	return texts
}

func (b bot) sees(who channeltest.Person, text string) {
	b.Helper()
	if !eventually(func() bool { return strings.Contains(strings.Join(b.texts(who), "\n"), text) }) {
		b.Fatalf("person %d does not see %q in %q", who, text, b.texts(who))
	}
}

// channelsShow repeats `lemon channels` until its output has some text.
func (d desk) channelsShow(text string) {
	d.Helper()
	var output []byte
	if !eventually(func() bool {
		output, _ = d.command("channels").CombinedOutput()
		return strings.Contains(string(output), text)
	}) {
		d.Fatalf("lemon channels never said %q:\n%s", text, output)
	}
}

// piping runs a command with some input, and fails unless it ends with code.
func (d desk) piping(input string, code int, args string) string {
	d.Helper()
	cmd := d.command(strings.Fields(args)...)
	cmd.Stdin = strings.NewReader(input)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		d.Fatalf("lemon %s: want exit code %d, got %v:\n%s", args, code, cmd.ProcessState, output)
	}
	return string(output)
}

func decoded[T any](d desk, args string) (value T) {
	d.Helper()
	output, _ := d.command(append(strings.Fields(args), "--json")...).Output()
	if err := json.Unmarshal(output, &value); err != nil {
		d.Fatalf("lemon %s: %v\n%s", args, err, output)
	}
	return value
}

// invited waits for the link in an invitation, and returns its code.
func (w *window) invited() string {
	w.Helper()
	w.expect("https://t.me/"+telegramtest.Username+"?start=", "Waiting")
	return regexp.MustCompile(`start=(\w+)`).FindStringSubmatch(w.text())[1]
}

func TestAStrangerIsApprovedAndRevoked(t *testing.T) {
	b := newWorkingBot(t)
	b.startNode()
	b.Write(2, 2, telegramtest.Object{"text": "hello", "from": telegramtest.Object{"id": 2, "first_name": "Eve\x1b]0;owned\a\nroot"}})
	b.sees(2, "pairing code")
	b.says(0, "channels", "(@lemon_bot) has been listening", "1 sender waiting")
	if shown := b.lemon("channels", "pairings"); strings.ContainsAny(shown, "\x1b\a") || !strings.Contains(shown, "Eve root") {
		t.Errorf("the name is shown as %q", shown)
	}
	code := decoded[[]channels.Pairing](b.desk, "channels pairings")[0].Code
	b.says(0, "__complete channels approve "+code[:1], code)
	b.says(1, "channels approve AAAAAAAA", "nobody waits")
	b.says(0, "channel approve "+strings.ToLower(code), `paired 2 "Eve root" on telegram`)
	b.Say(2, "now")
	b.sees(2, "heard: ")
	b.says(0, "send --list", "telegram:2", "paired")
	b.says(0, "channels revoke Telegram 2", "revoked 2")
	b.says(1, "channels revoke telegram 2", "is not paired")
}

func TestPairingNeedsNoNode(t *testing.T) {
	b := newWorkingBot(t)
	w := b.open(b.command("channels", "pair", "telegram"))
	b.Say(5, "/start "+w.invited())
	w.expect("paired 5", "lemon node start")
	w.exits(exitDone)
	b.says(0, "send --to telegram hello", "delivered to telegram:5")
}

func TestARevokedTokenShowsEverywhere(t *testing.T) {
	b := newWorkingBot(t)
	b.says(0, "channels check", "telegram works as @lemon_bot")
	b.says(0, "doctor", "nothing is received on telegram")
	b.Fail(channeltest.Revoked)
	b.says(1, "doctor --live", "✗ channels")
	b.startNode()
	b.channelsShow("has been failing")
	b.says(3, "send --to telegram:1 --wait 0 later", "do not send it again")
	b.channelsShow("telegram:1, ")
	b.says(0, "status", "telegram failing")
	b.says(1, "channels check telegram --json", `"ok": false`, "[gateway.telegram]")
	b.says(1, "doctor", "telegram is failing", "backlog of 1")
	b.Fail(channeltest.Healthy)
	b.sees(1, "later")
}

func TestSendTakesItsTextFromAnywhere(t *testing.T) {
	b := newWorkingBot(t)
	b.appendTo("note.md", "\xff\xfea\x00\r\x00\n\x00\xe9\x00\r\x00\n\x00")
	b.says(0, "send --to telegram:1 two **words**", "delivered to telegram:1")
	b.says(0, "send --to telegram:2 --file note.md --subject Note")
	b.piping("\ufeffpiped\r\n\x1b[32min\x1b[0m\r\n", 0, "send --to telegram:3")
	b.says(0, "send --to telegram:4 --attach note.md --attach home/../note.md")
	b.says(0, "send --to telegram:5 --dry-run hello", "would send to telegram:5")
	for range 2 {
		b.says(0, "send --to telegram:6 --idempotency-key k once --json", `"status": "delivered"`)
	}
	for who, want := range map[channeltest.Person][]string{1: {"two words"}, 2: {"Note\n\na\né"}, 3: {"piped\nin"}, 4: {"", ""}, 5: nil, 6: {"once"}} {
		if got := b.texts(who); !slices.Equal(got, want) {
			t.Errorf("person %d is shown %q, want %q", who, got, want)
		}
	}
	if file := b.Shown(4)[0].Files[0]; file.Name != "note.md" || string(file.Data) != b.text("note.md") {
		t.Errorf("the file is %q", file)
	}
}

func TestWhatIsRefusedCanBeRetriedOrDropped(t *testing.T) {
	b := newWorkingBot(t)
	b.Fail(channeltest.Blocked)
	for _, text := range []string{"first", "second", "third"} {
		b.says(1, "send --to telegram:1 "+text, "not delivered to telegram:1", "lemon channels undelivered")
	}
	b.says(0, "channels undelivered", "third", "second", "first", "blocked")
	if page := decoded[[]channels.Undelivered](b.desk, "channels undelivered --limit 1 --before 3"); len(page) != 1 || page[0].Text != "second" {
		t.Errorf("the page is %+v", page)
	}
	b.says(1, "channels drop 2 9", "the ID 9")
	b.says(0, "channels drop 2", "dropped 1 message")
	b.Fail(channeltest.Healthy)
	b.says(0, "channels retry --all", "queued 2 messages", "once a node runs")
	b.startNode()
	if b.sees(1, "third"); !slices.Equal(b.texts(1), []string{"first", "third"}) {
		t.Errorf("they are shown %q", b.texts(1))
	}
}

func TestAStoredMessageGoesOutOnceAndNotFromABackup(t *testing.T) {
	b := newWorkingBot(t)
	b.Fail(channeltest.Outage)
	b.says(3, "send --to telegram:1 --wait 50ms stored", "not yet delivered", "once a node runs", "do not send it again")
	waiting := b.open(b.command("send", "--to", "telegram:2", "--wait", "1h", "interrupted"))
	waiting.becomesNode()
	b.channelsShow("2 messages to send")
	waiting.press(ctrlC)
	waiting.expect("do not send it again")
	waiting.exits(exitInterrupted)

	backup := decoded[struct{ Path string }](b.desk, "backup create").Path
	if copied, err := os.ReadFile(filepath.Join(backup, "data", "config.toml")); err != nil || strings.Contains(string(copied), telegramtest.Token) {
		t.Errorf("the backup has the token, or %v", err)
	}
	b.lemon("backup", "restore", backup, "--target", "copy")
	b.lemon("backup", "restore", backup, "--target", "moved", "--resume-runs")
	for home, want := range map[string][2]int{"copy": {0, 2}, "moved": {2, 0}} {
		other := b.desk
		other.env = append(slices.Clip(b.env), "LEMON_HOME="+filepath.Join(b.dir, home))
		if s := decoded[[]channels.Status](other, "channels")[0]; [2]int{s.Backlog, s.Undelivered} != want {
			t.Errorf("%s has %+v, want a backlog and undelivered of %v", home, s, want)
		}
	}

	b.Fail(channeltest.Healthy)
	b.startNode()
	b.sees(2, "interrupted")
	if b.sees(1, "stored"); len(b.Shown(1)) != 1 {
		t.Errorf("they are shown %q", b.texts(1))
	}
}
