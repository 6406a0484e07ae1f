package controlplane_test

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"go.uber.org/goleak"
)

// get sends pairs of a header and its value.
func (f *fixture) get(path string, headers ...string) (status int, body string) {
	f.Helper()
	request, err := http.NewRequestWithContext(f.Context(), http.MethodGet, f.URL+path, nil)
	f.must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	f.must(err)
	defer response.Body.Close()
	if response.StatusCode == http.StatusSwitchingProtocols {
		return response.StatusCode, ""
	}
	data, err := io.ReadAll(response.Body)
	f.must(err)
	return response.StatusCode, string(data)
}

func (f *fixture) upgrade(headers ...string) int {
	f.Helper()
	status, _ := f.get("/ws", append(headers,
		"Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "c2l4dGVlbiBieXRlcyEhIQ==")...)
	return status
}

func TestHealthzNeedsNoToken(t *testing.T) {
	if status, body := start(t).get("/healthz"); status != http.StatusOK || body != `{"ok":true}` {
		t.Errorf("got %d %s", status, body)
	}
}

func TestOnlyALoopbackHostIsAnswered(t *testing.T) {
	f := start(t)
	for host, allowed := range map[string]bool{
		"localhost:4040": true, "LOCALHOST": true, "127.0.0.1": true, "[::1]:9": true,
		"rebound.test": false, "localhost.rebound.test:4040": false, "127.0.0.1.rebound.test": false, "192.0.2.1": false,
	} {
		health, _ := f.get("/healthz", "Host", host)
		metrics, _ := f.get("/metrics", "Host", host, "Authorization", "Bearer "+f.Token)
		want := [3]int{403, 403, 403}
		if allowed {
			want = [3]int{200, 200, 101}
		}
		if got := [3]int{health, metrics, f.upgrade("Host", host)}; got != want {
			t.Errorf("Host %s got %v, want %v", host, got, want)
		}
	}
}

func TestAnOriginMustMatchExactly(t *testing.T) {
	f := start(t)
	for origin, want := range map[string]int{
		f.URL: 101, allowedOrigin: 101,
		"null": 403, "http://127.0.0.1:1": 403, "https://stranger.test": 403, allowedOrigin + ".stranger.test": 403, "http://console.test": 403,
	} {
		if got := f.upgrade("Origin", origin); got != want {
			t.Errorf("Origin %s got %d, want %d", origin, got, want)
		}
	}
}

func TestMetricsAndProfilesNeedTheToken(t *testing.T) {
	f := start(t)
	for _, path := range []string{"/metrics", "/debug/pprof/heap"} {
		for authorization, want := range map[string]int{"": 401, "Bearer ": 401, "Bearer wrong": 401, f.Token: 401, "Bearer " + f.Token: 200} {
			if got, _ := f.get(path+"?token="+f.Token, "Authorization", authorization); got != want {
				t.Errorf("%s with %q got %d, want %d", path, authorization, got, want)
			}
		}
	}
}

func TestMetricsCountWorkAndAreInTheManual(t *testing.T) {
	f := start(t)
	w := f.connect()
	w.completion(w.submit("a", "hello"))
	var text string
	f.eventually("the run to be counted", func() bool {
		_, text = f.get("/metrics", "Authorization", "Bearer "+f.Token)
		return strings.Contains(text, `lemon_runs_total{status="completed"} 1`) && strings.Contains(text, `lemon_tokens_total{kind="output"} 5`)
	})
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	f.must(err)
	if families["lemon_slots"].GetMetric()[0].GetGauge().GetValue() != 32 || families["lemon_store_commits_total"].GetMetric()[0].GetCounter().GetValue() == 0 {
		t.Errorf("the metrics are:\n%s", text)
	}
	manual, err := os.ReadFile("../../docs/control-plane.md")
	f.must(err)
	for name := range families {
		if strings.HasPrefix(name, "lemon_") && !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
}

func TestAKilledControlPlaneReturnsOnItsPort(t *testing.T) {
	f := start(t)
	w := f.connect()
	run := w.submit("a", "drip")
	f.drip <- "before "
	for range 3 {
		w.call("actor.kill", object{"address": "controlplane"}).has("ok", true)
		w.closedWith(websocket.StatusGoingAway)
		w = f.connect()
	}
	f.drip <- "and after"
	close(f.drip)
	w.completion(run).has("payload.answer", "before and after")
	w.call("actor.tree", nil).has("payload.restarts", 3.0)
}

func TestAStoppingNodeSaysSoAndAnswersNoWait(t *testing.T) {
	f := start(t)
	w := f.connect()
	wait := w.send("agent.wait", object{"runId": w.submit("a", "do: true")})
	w.await("event", "exec.approval.requested")
	f.dial() // a client that never reads must not hold the node up
	w.send("system.stop", nil)
	w.closedWith(websocket.StatusGoingAway)
	w.await("event", "shutdown")
	for _, got := range w.unread {
		if got.matches("id", wait) {
			t.Errorf("the shutdown was taken for an answer: %s", got.text)
		}
	}
	f.stop()
}

func TestClientsThatVanishLeaveNothingBehind(t *testing.T) {
	f := start(t)
	owner := f.connect()
	run := owner.submit("a", "drip")
	f.drip <- "first"
	owner.await("event", "chat")
	before := goleak.IgnoreCurrent()
	for range 20 {
		f.must(f.dial().socket.CloseNow())
		w := f.connect()
		w.send("agent.wait", object{"runId": run})
		w.await("id", w.send("runs.watch", object{"runId": run}))
		w.await("id", w.send("actor.trace", object{"address": "session/a"}))
		f.must(w.socket.CloseNow())
	}
	f.eventually("their subscriptions to end", func() bool {
		return owner.call("actor.inspect", object{"address": "bus"}).matches("payload.subscribers", 1.0)
	})
	f.eventually("their goroutines to end", func() bool { return goleak.Find(before) == nil })
}
