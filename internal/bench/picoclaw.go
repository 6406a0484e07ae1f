package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"lemon/internal/daemon"
)

// picoConfig has PicoClaw's best settings for this work: parallel turns, streaming,
// and no summaries, which would be further requests. It stays on loopback, with no heartbeat.
const picoConfig = `{
	"version": 3,
	"agents": {"defaults": {"model_name": "bench", "max_parallel_turns": 32, "summarize_message_threshold": 1000}},
	"model_list": [{"model_name": "bench", "provider": "openai", "model": "instant", "api_base": %q, "api_keys": ["none"], "streaming": {"enabled": true}}],
	"channel_list": {"pico": {"enabled": true, "type": "pico", "settings": {"token": %q, "max_connections": 1000, "streaming": {"enabled": true}}}},
	"gateway": {"host": "127.0.0.1", "port": %d, "log_level": "error"},
	"heartbeat": {"enabled": false}
}`

// pico is a PicoClaw in a home of its own.
type pico struct {
	*lab
	process              *daemon.Process
	path, token, address string
}

func (l *lab) newPico(modelURL string) (*pico, error) {
	path, err := os.MkdirTemp(l.scratch, "pico-")
	if err != nil {
		return nil, err
	}
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}) // it refuses port 0
	if err != nil {
		return nil, err
	}
	defer free.Close()
	p := &pico{lab: l, path: path, token: rand.Text(), address: free.Addr().String()}
	l.cleanup(p.kill)
	config := fmt.Sprintf(picoConfig, modelURL, p.token, free.Addr().(*net.TCPAddr).Port)
	return p, os.WriteFile(filepath.Join(path, "config.json"), []byte(config), 0o600)
}

// startPico starts a gateway on a new home.
func (l *lab) startPico(modelURL string) (*pico, error) {
	p, err := l.newPico(modelURL)
	if err != nil {
		return nil, err
	}
	return p, p.start()
}

func (p *pico) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.ctx, p.peer, args...)
	cmd.Dir, cmd.Env = p.cwd, []string{"PICOCLAW_HOME=" + p.path, "HOME=" + p.path}
	return cmd
}

func (p *pico) prompt() error {
	printed, err := p.command("agent", "-m", question).CombinedOutput()
	if err != nil || !bytes.Contains(printed, []byte(answer)) {
		return fmt.Errorf("picoclaw agent did not print the model's answer (%w): %s", err, printed)
	}
	return nil
}

// start returns when the gateway takes a WebSocket.
func (p *pico) start() (err error) {
	if p.process, err = daemon.Start(p.command("gateway"), filepath.Join(p.path, "log")); err != nil {
		return err
	}
	return p.process.Await(p.ctx, func() bool {
		chat, err := p.newChat()
		if err == nil {
			chat.close()
		}
		return err == nil
	})
}

func (p *pico) kill() { p.process.End(os.Kill) }

// chat is a session on the pico channel.
type chat struct {
	*pico
	socket *websocket.Conn
}

type picoMessage struct {
	Type    string `json:"type"`
	Payload struct {
		Content string `json:"content"`
		// Usage comes with the last form of an answer.
		Usage json.RawMessage `json:"context_usage,omitempty"`
	} `json:"payload"`
}

func (p *pico) newChat() (chat, error) {
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + p.token}}}
	socket, _, err := websocket.Dial(p.ctx, "ws://"+p.address+"/pico/ws", options) //nolint:bodyclose // Dial closes it
	return chat{p, socket}, err
}

func (c chat) close() { _ = c.socket.CloseNow() }

func (c chat) send(text string) error {
	message := picoMessage{Type: "message.send"}
	message.Payload.Content = text
	return wsjson.Write(c.ctx, c.socket, message)
}

// await reads up to the first message that is wanted.
func (c chat) await(wanted func(picoMessage) bool) error {
	for {
		var message picoMessage
		if err := wsjson.Read(c.ctx, c.socket, &message); err != nil || wanted(message) {
			return err
		}
		if message.Type == "error" {
			return fmt.Errorf("picoclaw refused a message: %+v", message.Payload)
		}
	}
}

// turn ends with the last form of the answer. The next message, sent any sooner, would get none.
func (c chat) turn() error {
	return cmp.Or(c.send(question), c.await(func(m picoMessage) bool { return m.Payload.Content == answer && m.Payload.Usage != nil }))
}

// stranded is how long PicoClaw has to answer. A message that arrives as the turn before
// it ends can be left unanswered, and in a crowd so can a session's first.
const stranded = 3 * time.Second

var errStranded = fmt.Errorf("picoclaw left a session's first message unanswered for %s", stranded)

// talk has a new session of so many turns, which a stranded message cuts short. It
// returns how many were answered, and how long those took.
func (p *pico) talk(turns int) (answered int, took time.Duration, err error) {
	chat, err := p.newChat()
	if err != nil {
		return 0, 0, err
	}
	defer chat.close()
	for began := time.Now(); answered < turns; answered++ {
		giveUp := time.AfterFunc(stranded, chat.close)
		switch err, late := chat.turn(), !giveUp.Stop(); {
		case late && answered == 0:
			return 0, 0, errStranded
		case late:
			return answered, took, nil
		case err != nil:
			return 0, 0, err
		}
		took = time.Since(began)
	}
	return answered, took, nil
}

func (c chat) ping() error {
	return cmp.Or(wsjson.Write(c.ctx, c.socket, picoMessage{Type: "ping"}), c.await(func(m picoMessage) bool { return m.Type == "pong" }))
}
