package node_test

import (
	"bytes"
	"testing"

	"lemon/internal/ai/aitest"
	"lemon/messages"
)

func TestARunThatStaysForATaskSeesWhatWasEditedMeanwhile(t *testing.T) {
	answered, asking, edited := make(chan struct{}), make(chan struct{}), make(chan struct{})
	h := newHome(t, "", parts{
		"boss": {
			uses("task", args{"prompt": "leaf", "async": true}),
			func(aitest.Request) aitest.Reply { close(answered); return aitest.Say("started") },
			says("went on"),
		},
		"leaf": {func(r aitest.Request) aitest.Reply { close(asking); return once(edited, says("done"))(r) }},
	}.answer)
	link := attach(t, h.options())
	id := call[messages.Accepted](t, link, "chat.send", messages.Submit{SessionKey: "work", Prompt: "boss", Cwd: h.cwd, Approvals: messages.ApprovalsAllow}).RunID
	<-answered
	<-asking
	eventually(t, "the run to stay", func() bool {
		return call[struct{ LockedBy string }](t, link, "actor.inspect", args{"address": "session/work"}).LockedBy == ""
	})
	put(t, h.cwd, "AGENTS.md", "Answer in rhyme.")
	close(edited)
	if run := receipt(t, link, id); run.Answer != "went on" || !bytes.Contains(h.asked("boss").Body, []byte("Answer in rhyme.")) {
		t.Errorf("it answered %q, after this request:\n%s", run.Answer, h.asked("boss").Body)
	}
}
