package controlplane_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"lemon/internal/controlplane"
	"lemon/messages"
)

func (f *fixture) client() *controlplane.Client {
	f.Helper()
	client, err := controlplane.Dial(f.Context(), f.URL, f.Token)
	f.must(err)
	f.Cleanup(client.Close)
	return client
}

func TestAClientStreamsARun(t *testing.T) {
	f := start(t)
	client := f.client()
	var accepted messages.Accepted
	f.must(client.Call(t.Context(), "chat.send", messages.Submit{Prompt: "drip"}, &accepted))
	f.drip <- "zest"
	var run messages.Run
	f.must(client.Stream(t.Context(), "runs.watch", controlplane.RunRef{RunID: accepted.RunID}, &run, func(item json.RawMessage) {
		if event := new(messages.Event); json.Unmarshal(item, event) == nil && event.Text == "zest" {
			close(f.drip)
		}
	}))
	if run.Answer != "zest" {
		t.Errorf("the receipt is %+v", run)
	}
}

func TestAClientGetsLemonsOwnErrorCodes(t *testing.T) {
	f := start(t, "frame_bytes = 2097152")
	client := f.client()
	_, wrongToken := controlplane.Dial(t.Context(), f.URL, "wrong")
	for code, err := range map[string]error{
		"unauthorized":              wrongToken,
		messages.CodePromptTooLarge: client.Call(t.Context(), "chat.send", messages.Submit{Prompt: strings.Repeat("x", 3<<20)}, nil),
		messages.CodeInvalidAddress: client.Call(t.Context(), "actor.kill", controlplane.ActorRef{Address: "nobody"}, nil),
	} {
		if err == nil || messages.AsError(err).Code != code {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

func TestAClientTellsAHandoverFromALoss(t *testing.T) {
	for _, handover := range []bool{false, true} {
		f := start(t)
		client := f.client()
		err := client.Stream(t.Context(), "actor.watch", nil, nil, func(item json.RawMessage) {
			if strings.Contains(string(item), "listening") {
				f.connect().send("system.stop", object{"handover": handover})
			}
		})
		for _, err := range []error{err, client.Call(t.Context(), "health", nil, nil)} {
			if !errors.Is(err, controlplane.ErrLost) || errors.Is(err, controlplane.ErrHandover) != handover {
				t.Errorf("with handover %v, got %v", handover, err)
			}
		}
	}
}
