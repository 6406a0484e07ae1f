package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"lemon/internal/ai/aitest"
	"lemon/persistence"
)

const (
	enter  = "\r"
	escape = "\x1b[27u" // as a terminal spells it that has no doubt about where a sequence ends
	up     = "\x1b[A"
	down   = "\x1b[B"
	pageUp = "\x1b[5~"
	altUp  = "\x1b[1;3A"
	ctrlG  = "\x07"
	ctrlJ  = "\n"
	ctrlO  = "\x0f"
	ctrlR  = "\x12"
	ctrlS  = "\x13"
	ctrlX  = "\x18"
	ctrlY  = "\x19"
	ready  = "● ready"
	armed  = "› y  Yes, once"
)

// chatDesk is a desk whose model is the test's, and whose node is stopped at the end.
type chatDesk struct {
	desk
	model *aitest.Server
}

// newChatDesk has a model that does as answer says or, if that is nil or says nil, as
// [chatReply] does.
func newChatDesk(t *testing.T, answer func(aitest.Request) aitest.Reply) chatDesk {
	d := chatDesk{desk: newDesk(t)}
	d.model = aitest.Start(func(request aitest.Request) aitest.Reply {
		if answer != nil {
			if reply := answer(request); reply != nil {
				return reply
			}
		}
		return chatReply(request)
	})
	t.Cleanup(d.model.Close)
	// SSH_TTY spares the clipboard of whoever runs the tests.
	d.env = append(d.env, "SSH_TTY=/dev/null", "TERM=xterm-256color")
	d.configure(fmt.Sprintf(`
[defaults]
model = "test:model"
[providers.test]
base_url = %q
[providers.test.models.model]
context_window = 100_000
[prices."test:model"]
input = 1000
output = 2000
[providers.test.models.other]
context_window = 50_000
`, d.model.URL))
	t.Cleanup(func() {
		if pid := d.nodePID(); pid != 0 && syscall.Kill(pid, syscall.SIGTERM) == nil {
			eventually(func() bool { return !persistence.InUse(filepath.Join(d.dir, "home", "data")) })
		}
	})
	return d
}

// chatReply runs what follows "do: ", and otherwise says which words it heard last, in capitals.
func chatReply(request aitest.Request) aitest.Reply {
	if _, called := request.ToolResult(); called {
		return aitest.Say("All done.")
	}
	if _, command, found := strings.Cut(request.Prompt(), "do: "); found {
		command, _, _ = strings.Cut(command, "\n")
		return aitest.Call("bash", map[string]any{"command": command})
	}
	return aitest.Say("Heard " + strings.ToUpper(lastLine(request)))
}

func lastLine(request aitest.Request) string {
	prompt := request.Prompt()
	return prompt[strings.LastIndex(prompt, "\n")+1:]
}

func (d chatDesk) configure(text string) {
	d.write("home/config.toml", "[control_plane]\nlisten = '127.0.0.1:0'\n[memory]\nauto_recall = false\n"+text)
}

func (d chatDesk) write(file, text string) {
	d.Helper()
	path := filepath.Join(d.dir, file)
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
		d.Fatalf("cannot write %s", file)
	}
}

func (d chatDesk) lastRequest() aitest.Request {
	all := d.model.Requests()
	return all[len(all)-1]
}

// screen is the terminal UI in a terminal emulator.
type screen struct {
	*window
	emulator *vt.Emulator // guarded by the window's mu
}

func (d chatDesk) chat(args ...string) *screen {
	d.Helper()
	s := d.launch(args...)
	s.shows("● ")
	return s
}

func (d chatDesk) launch(args ...string) *screen {
	d.Helper()
	cmd := d.command(args...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 100})
	if err != nil {
		d.Skipf("this test needs a pseudo-terminal: %v", err)
	}
	s := &screen{&window{desk: d.desk, cmd: cmd, pty: terminal, ended: make(chan struct{})}, vt.NewEmulator(100, 40)}
	go func() { // the emulator's answers to queries
		answer := make([]byte, 256)
		for n, err := s.emulator.Read(answer); err == nil; n, err = s.emulator.Read(answer) {
			_, _ = terminal.Write(answer[:n])
		}
	}()
	go func() {
		defer close(s.ended)
		_, _ = io.Copy(s, terminal)
		_ = cmd.Wait()
	}()
	d.Cleanup(func() {
		<-s.ended
		terminal.Close()
		s.emulator.InputPipe().(io.Closer).Close()
	})
	return s
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.screen += string(data)
	return s.emulator.Write(data)
}

// picture is what a person would see.
func (s *screen) picture() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

func (s *screen) until(what string, holds func(picture string) bool) {
	s.Helper()
	if !eventually(func() bool { return holds(s.picture()) }) {
		s.Fatalf("the screen should %s:\n%s", what, s.picture())
	}
}

// shows waits for the screen to have texts, in that order.
func (s *screen) shows(texts ...string) {
	s.Helper()
	s.until(fmt.Sprintf("show %q", texts), func(rest string) (found bool) {
		for _, text := range texts {
			if _, rest, found = strings.Cut(rest, text); !found {
				return false
			}
		}
		return true
	})
}

func (s *screen) showsOnce(texts ...string) {
	s.Helper()
	for _, text := range texts {
		s.until(fmt.Sprintf("show %q once", text), func(picture string) bool { return strings.Count(picture, text) == 1 })
	}
}

func (s *screen) lacks(text string) {
	s.Helper()
	s.until(fmt.Sprintf("lack %q", text), func(picture string) bool { return !strings.Contains(picture, text) })
}

func (s *screen) paste(text string) { s.press("\x1b[200~" + text + "\x1b[201~") }

// say sends a prompt, and waits for the answer of [chatReply].
func (s *screen) say(prompt string) {
	s.Helper()
	s.press(prompt + enter)
	s.shows("Heard "+strings.ToUpper(prompt), ready)
}

func (s *screen) resize(width, height int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
	if err := pty.Setsize(s.pty, &pty.Winsize{Rows: uint16(height), Cols: uint16(width)}); err != nil {
		s.Error(err)
	}
}

// drag presses the button on the first character of from, and lets it go on that of to.
func (s *screen) drag(from, to string) {
	place := func(text string) string {
		before, _, _ := strings.Cut(s.picture(), text)
		lines := strings.Split(before, "\n")
		return fmt.Sprintf("%d;%d", len([]rune(lines[len(lines)-1]))+1, len(lines))
	}
	s.press("\x1b[<0;" + place(from) + "M\x1b[<32;" + place(to) + "M\x1b[<0;" + place(to) + "m")
}

func (s *screen) copied(text string) {
	s.Helper()
	s.expect("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(text)) + "\a")
}

func (s *screen) wrote(pattern string) bool { return regexp.MustCompile(pattern).MatchString(s.text()) }
