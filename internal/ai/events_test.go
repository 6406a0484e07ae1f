package ai_test

import (
	"net/http"
	"strings"
	"testing"

	"lemon/internal/ai"
	"lemon/internal/ai/aitest"
)

func TestEveryFramingGivesTheSameReply(t *testing.T) {
	one, two, stop := text("Hello, "), text("wörld 🍋"), finish("stop")
	usual := sse(one, two, stop, done)
	between := func(filler string) string { return filler + sse(one) + filler + sse(two) + filler + sse(stop, done) }
	for name, body := range map[string]string{
		"usual":                        usual,
		"no space after the colon":     strings.ReplaceAll(usual, "data: ", "data:"),
		"more space after the colon":   strings.ReplaceAll(usual, "data: ", "data: \t "),
		"CRLF":                         strings.ReplaceAll(usual, "\n", "\r\n"),
		"CR":                           strings.ReplaceAll(usual, "\n", "\r"),
		"no blank lines":               strings.ReplaceAll(usual, "\n\n", "\n"),
		"byte-order mark":              "\ufeff" + usual,
		"byte-order mark on a comment": "\ufeff: hello\n\n" + usual,
		"no DONE":                      sse(one, two, stop),
		"unterminated last line":       sse(one, two) + "data: " + stop,
		"unterminated DONE":            strings.TrimSpace(usual),
		"text after DONE":              usual + sse(text("more")),
		"400 comments":                 between(strings.Repeat(": ping\n\n", 400)),
		"400 blank lines":              between(strings.Repeat("\n", 400)),
		"400 empty data lines":         between(strings.Repeat("data:\n\n", 400)),
		"empty deltas":                 between(sse(delta(""), delta(`"role":"assistant","content":null,"tool_calls":null`), "{}", `{"choices":[]}`)),
		"named pings":                  between("event: ping\ndata: {\"type\":\"ping\"}\n\n"),
		"pings that are not JSON":      between(sse("ping")),
		"pings with no blank line":     between("data: ping\n"),
		"unknown fields":               between("heartbeat: 1\n"),
		"event, id and retry":          between("event: message\nid: 7\nretry: 1000\n"),
		"multi-line data":              strings.ReplaceAll(usual, `"choices":`, "\ndata: \"choices\":\ndata: "),
		"multi-line data with CRLF":    strings.ReplaceAll(strings.ReplaceAll(usual, `"choices":`, "\n: ping\ndata: \"choices\":"), "\n", "\r\n"),
		"JSON lines":                   one + "\n" + two + "\n" + stop + "\n",
		"fractional created":           strings.ReplaceAll(usual, `"created":1`, `"created":1712345678.25`),
		"odd types in unused fields":   strings.ReplaceAll(usual, `"id":"c"`, `"id":7,"system_fingerprint":{},"logprobs":[]`),
		"null error":                   strings.ReplaceAll(usual, `{"id"`, `{"error":null,"id"`),
		"empty finish reasons":         strings.ReplaceAll(usual, `"finish_reason":null`, `"finish_reason":""`),
		"finish reason with the text":  sse(one, chunk(`"content":"wörld 🍋"`, `"stop"`), done),
		"finish reason twice":          sse(one, two, stop, stop, done),
		"text after the finish reason": sse(one, stop, two, done),
		"finish reason of its own":     sse(one, two, finish("eos_token"), done),
		"content in parts":             sse(one, delta(`"content":[{"type":"text","text":"wörld "},{"type":"text","text":"\ud83c\udf4b"}]`), stop),
		"refusal as text":              sse(one, delta(`"refusal":"wörld 🍋"`), stop),
	} {
		t.Run(name, func(t *testing.T) {
			ask(t, aitest.Raw(body)).Answers(t, "Hello, wörld 🍋")
			ask(t, func(w http.ResponseWriter) {
				for i := range len(body) {
					send(w, body[i:i+1])
				}
			}).Answers(t, "Hello, wörld 🍋")
		})
	}
}

func TestTextThatLooksLikeFramingIsText(t *testing.T) {
	for _, words := range []string{done, "data: [DONE]\n\n", `{"error":"no"}`, `}}]]\`, `"{[`, strings.Repeat("[", 500)} {
		ask(t, events(text(words), finish("stop"), done)).Answers(t, words)
	}
}

func TestAPlainCompletionIsAReply(t *testing.T) {
	const body = `{"choices":[{"message":{"role":"assistant","content":"whole"},"finish_reason":"stop"}],"usage":{"prompt_tokens":3,"completion_tokens":1}}`
	for name, reply := range map[string]aitest.Reply{
		"on one line":          respond(200, body),
		"indented":             respond(200, strings.NewReplacer(",", ",\r\n\r\n  ", "[", "[\n").Replace(body)),
		"after keep-alives":    respond(200, "\n \n\n"+body+"\n"),
		"byte-order mark":      respond(200, "\ufeff"+body),
		"no finish reason":     respond(200, strings.Replace(body, `"stop"`, "null", 1)),
		"labelled as a stream": aitest.Raw(body),
		"inside an event":      events(body, done),
	} {
		t.Run(name, func(t *testing.T) {
			got := ask(t, reply)
			got.Answers(t, "whole")
			equal(t, "usage", got.Usage, ai.Usage{Input: 3, Output: 1})
		})
	}
}

func TestAStreamLabelledAsJSONIsAReply(t *testing.T) {
	ask(t, respond(200, sse(text("ok"), finish("stop"), done))).Answers(t, "ok")
}

func TestASuccessThatHoldsNoReplyIsAnError(t *testing.T) {
	for name, test := range map[string]struct{ body, words string }{
		"empty":              {"", "before it was finished"},
		"only DONE":          {sse(done), "before it was finished"},
		"only comments":      {": ping\n\n", "before it was finished"},
		"a web page":         {"<!doctype html>\n<h1>Sign in</h1>", "base_url"},
		"other JSON":         {`{"message":"Unexpected endpoint"}`, "Unexpected endpoint"},
		"half a completion":  {`{"choices":[{"message":{"content":"The ans`, "unreadable"},
		"a broken event":     {sse(text("a"), `{"choices":[{"delta":{"content":"b}}]}`, finish("stop")), "unreadable"},
		"a mistyped event":   {sse(text("a"), `{"choices":"b"}`, finish("stop")), "unreadable"},
		"no text":            {sse(finish("stop"), done), "empty reply"},
		"only thinking":      {sse(delta(`"reasoning":"hm"`), finish("stop"), done), "empty reply"},
		"filtered":           {sse(text("a"), finish("content_filter"), done), "withheld"},
		"aborted":            {sse(text("a"), finish("abort"), done), "broke off"},
		"a call and no name": {sse(piece(`"id":"a"`, "", "{}"), finish("tool_calls")), "no name"},
	} {
		t.Run(name, func(t *testing.T) { _ = ask(t, aitest.Raw(test.body)).Fails(t, ai.CodeFailed, test.words) })
	}
}

func TestAnErrorInsideAStreamKeepsItsMessage(t *testing.T) {
	const object = `{"error":{"message":"the GPU fell over"}}`
	for name, failure := range map[string]string{
		"an object":           sse(object),
		"after a comment":     ": ping\n\n" + sse(object),
		"in a named event":    "event: error\n" + sse(object),
		"named, no error key": "event: error\n" + sse(`{"message":"the GPU fell over"}`),
		"named, not JSON":     "event: error\n" + sse("the GPU fell over"),
		"a string":            sse(`{"error":"the GPU fell over"}`),
		"not the first key":   sse(`{"id":"c","choices":[],"error":{"message":"the GPU fell over"}}`),
		"after a space":       sse(`{ "error" : {"message":"the GPU fell over"}}`),
		"on many lines":       "data: {\ndata: \"error\":\ndata: \"the GPU fell over\"}\n\n",
		"inside the choice":   sse(`{"choices":[{"delta":{},"finish_reason":"error","error":{"message":"the GPU fell over"}}]}`),
		"object is error":     sse(`{"object":"error","message":"the GPU fell over","code":500}`),
		"an error field":      `error: {"code":500,"message":"the GPU fell over","type":"server_error"}` + "\n\n",
		"outside any event":   object + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			for _, body := range []string{failure, strings.TrimSpace(failure), sse(text("a")) + failure + sse(finish("stop"), done)} {
				if !ask(t, aitest.Raw(body)).Fails(t, ai.CodeFailed, "the GPU fell over").Retryable {
					t.Errorf("not retryable: %s", body)
				}
			}
		})
	}
}

func TestAStreamCutAtAnyByteIsAnError(t *testing.T) {
	body := sse(text("Reading."), piece(`"index":0,"id":"a"`, "read", `{"path":"a"}`), piece(`"index":1,"id":"b"`, "read", `{"path":`),
		piece(`"index":1`, "", `"b"}`)) + "data: " + finish("tool_calls")
	replies := make(chan aitest.Reply, 1)
	provider := open(t, start(t, func(aitest.Request) aitest.Reply { return <-replies }).URL)
	for end := range len(body) {
		for _, reply := range []aitest.Reply{aitest.Raw(body[:end]), cut(body[:end])} {
			replies <- reply
			_ = stream(t, provider, hello).Fails(t, ai.CodeFailed)
		}
	}
	replies <- aitest.Raw(body)
	equal(t, "calls of the whole stream", len(mustStream(t, provider, hello).ToolCalls()), 2)
}

func TestAPartialCallIsNeverReturned(t *testing.T) {
	half := piece(`"index":0,"id":"h"`, "read", `{"path":"a`)
	for name, reply := range map[string]aitest.Reply{
		"overload":                   events(half, `{"error":{"message":"overloaded","code":529}}`),
		"DONE with no finish reason": events(half, done),
		"usage, then the end":        events(half, usage(`"prompt_tokens":1`), done),
		"the output limit":           events(half, finish("length"), done),
		"finish reason error":        events(half, finish("error"), done),
		"after an earlier finish":    events(piece(`"index":1,"id":"w"`, "ls", "{}"), finish("tool_calls"), half),
		"cut after earlier finish":   cut(sse(piece(`"index":1,"id":"w"`, "ls", "{}"), finish("tool_calls"), half)),
		"as a line of JSON":          aitest.Raw(half + "\n"),
	} {
		t.Run(name, func(t *testing.T) { _ = ask(t, reply).Fails(t, ai.CodeFailed) })
	}
}

func TestTheOutputLimitKeepsTextAndDropsCalls(t *testing.T) {
	got := ask(t, events(text("First"), piece(`"id":"a"`, "ls", "{}"), piece(`"id":"b"`, "read", `{"pa`), finish("length"), done))
	equal(t, "content", got.Content, ai.Text("First"))
	equal(t, "stop reason", got.StopReason, ai.StopLength)
}

func TestACutAfterTheFinishReasonLosesOnlyUsage(t *testing.T) {
	body := sse(text("ok"), finish("stop")) + `data: {"choices":[],"usa`
	ask(t, cut(body)).Answers(t, "ok")
	ask(t, aitest.Raw(body)).Answers(t, "ok")
}

func TestALargeEventArrivesWhole(t *testing.T) {
	words := strings.Repeat("lemon ", 512<<10)
	ask(t, aitest.Say(words)).Answers(t, words)
	ask(t, events(text("a"), text(words), text("b"), text(words), finish("stop"), done)).Answers(t, "a"+words+"b"+words)
}

func TestEventSizeIsLimited(t *testing.T) {
	event := text(strings.Repeat("x", 4000))
	limit := func(bytes int) option { return func(e *ai.Endpoint) { e.MaxEventBytes = bytes } }
	ask(t, events(event, event, finish("stop")), limit(len(event))).Answers(t, strings.Repeat("x", 8000))
	for name, reply := range map[string]aitest.Reply{
		"by one byte":     events(event, finish("stop")),
		"an endless one":  endless("data: ", "xxxxxxxx"),
		"endless lines":   endless("data: [\n", "data: 1,\n"),
		"an endless page": endless("<html>\n", "<p>lemon\n"),
		"a plain body":    respond(200, event),
	} {
		t.Run(name, func(t *testing.T) {
			if ask(t, reply, limit(len(event)-1)).Fails(t, ai.CodeFailed, "limits.provider_event_bytes").Retryable {
				t.Error("it is retryable")
			}
		})
	}
}

// endless sends head, then filler until the client leaves.
func endless(head, filler string) aitest.Reply {
	return func(w http.ResponseWriter) {
		send(w, head)
		for block := []byte(strings.Repeat(filler, 100)); ; {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	}
}

func TestNestingIsLimited(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	deepest := ask(t, events(piece("", "t", nested(100)), finish("tool_calls")))
	equal(t, "content at the limit", len(deepest.ToolCalls()), 1)
	for name, reply := range map[string]aitest.Reply{
		"an event":            events(nested(101)),
		"a plain body":        respond(200, nested(101)),
		"a million brackets":  events(strings.Repeat("[", 1e6)),
		"arguments":           events(piece("", "t", nested(101)), finish("tool_calls")),
		"arguments in pieces": endless(sse(piece("", "t", "")), sse(piece("", "", `{"a":`))),
	} {
		t.Run(name, func(t *testing.T) { _ = ask(t, reply).Fails(t, ai.CodeFailed, "limits.nesting") })
	}
}

func TestTheNumberOfCallsIsLimited(t *testing.T) {
	_ = ask(t, endless("", sse(piece("", "ls", "{}")))).Fails(t, ai.CodeFailed, "1024 tool calls")
}
