package webui_test

import (
	"testing"

	"lemon/internal/node/nodetest"
	"lemon/internal/tokens"
	"lemon/messages"
)

func TestTheTreeFollowsARunThroughAKill(t *testing.T) {
	n := nodetest.Start(t, nil)
	b := browse(n, "/tree")
	b.sees("#path", "Nothing has run yet")
	if bare := b.eval(`[...document.querySelectorAll(".actor:has(.role:empty) .address")].map(a => a.textContent).join()`); bare != "" {
		t.Errorf("the tree does not say what these are for: %s", bare)
	}
	var run messages.Accepted
	n.Call("chat.send", messages.Submit{SessionKey: "work", Prompt: "do: true"}, &run)
	b.sees(".hops .here", "waits for an approval")
	b.sees(".on-path", "run/"+run.RunID)
	b.sees("#traces", "coordinator/work")

	b.click(`button[value="session/work"]`, "Kill")
	b.sees(`[id="actor-session/work"]`, "1 restart")
	b.sees(`[id="actor-session/work"] .why`, "killed")
	b.sees("#traces", "restarted")
	b.until(`document.activeElement.value === "session/work"`)
	b.sees(".hops .here", "waits for an approval")
	b.look("tree")

	b.click(`button[value="controlplane"]`, "Kill")
	b.sees("#toasts", "Killed controlplane")
	b.sees("#actor-controlplane", "1 restart")
	b.sees(".hops .here", "waits for an approval")
}

func TestTheFocusReturnsWithARowThatWasDrawnAway(t *testing.T) {
	b := browse(nodetest.Start(t, nil), "/tree")
	b.eval(`void import(document.querySelector("script[src*='lemon.js']").src.replace("lemon.js", "morph.js")).then(m => window.morph = m.morph)`)
	b.until(`window.morph`)
	const script = `(list => {
		const row = "<p id=row><button>one</button><button>two</button></p>", other = "<button id=other>other</button>";
		morph(list, row + other), list.querySelectorAll("button")[1].focus(), morph(list, other);
		document.getElementById(%s)?.focus();
		morph(list, row + other);
		const focused = document.activeElement.textContent;
		return list.remove(), focused;
	})(document.body.appendChild(document.createElement("div")))`
	for movedOn, want := range map[string]string{"": "two", "other": "other"} {
		if got := b.eval(script, movedOn); got != want {
			t.Errorf("the focus is on %.40q, not %q", got, want)
		}
	}
}

func TestTheTreeAndTheNodesKeepHostileTextAsText(t *testing.T) {
	n := nodetest.Start(t, nil)
	n.Call("chat.send", messages.Submit{SessionKey: `"><img/src=/harm>`, Prompt: hostile}, nil)
	b := browse(n, "/tree", tokens.Read, tokens.Content)
	b.sees("#path", "completed")
	b.sees("#path", "onerror")
	b.sees(".tree", `session/"><img`)
	b.lacks(".actor button")
	b.look("tree-hostile")
	b.open("/nodes")
	b.sees("main", "test:model")
	b.look("nodes")
}

func TestAPageOutlivesARestartOfTheNodeButNotItsLogin(t *testing.T) {
	n := nodetest.Start(t, nil)
	b := browse(n, "/tree")
	b.eval(`window.sameLoad = true`)
	n.Stop()
	b.sees("#offline", "Reconnecting")
	n.Boot()
	b.lacks("#offline")
	n.Call("chat.send", messages.Submit{Prompt: "after the restart"}, nil)
	b.sees("#path", "after the restart")
	b.until(`window.sameLoad`)

	n.Call("tokens.revoke", map[string]string{"id": "web"}, nil)
	b.sees("h1", "Log in")
	b.look("login")
}
