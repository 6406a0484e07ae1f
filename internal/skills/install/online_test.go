package install

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"lemon/messages"
)

// serve returns a machine whose GitHub and registry are the routes of mux.
func serve(t *testing.T, mux *http.ServeMux, environ ...string) (machine, string) {
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return newMachine(t, fmt.Sprintf("github_url = '%s/git'\ngithub_api_url = '%[1]s/api/v3'\nregistry_url = '%[1]s/registry'", server.URL), environ...), server.URL
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestEveryRemoteSourceOverHTTP(t *testing.T) {
	mux := http.NewServeMux()
	m, address := serve(t, mux)
	m.skill("hub/owner/demo.git", "root")
	m.publish("hub/owner/demo.git")
	m.git("hub/owner/demo.git", "branch", "main")
	m.skill("hub/owner/demo.git", "not on main")
	m.publish("hub/owner/demo.git")
	const hermes = "hub/" + hermesRepository + ".git"
	m.skill(hermes+"/skills/work/demo", "bundled")
	m.skill(hermes+"/optional-skills/demo", "optional")
	local := m.publish(hermes)
	git, _ := exec.LookPath("git")
	mux.Handle("/git/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/git", Env: []string{"GIT_PROJECT_ROOT=" + m.dir + "/hub", "GIT_HTTP_EXPORT_ALL=1"}})
	mux.Handle("/git/owner/private.git/", answer(http.StatusUnauthorized, ""))
	mux.Handle("/registry/skills/official/work/demo", answer(http.StatusOK, `{"clone_url": "`+address+`/git/owner/demo.git"}`))
	mux.Handle("/registry/skills/some/work/local", answer(http.StatusOK, `{"url": "`+local+`"}`))

	for id, want := range map[string][2]string{
		"gh:owner/demo":                                     {"root", community},
		address + "/git/owner/demo.git":                     {"root", community},
		"github:" + hermesRepository + "//skills/work/demo": {"bundled", community},
		"hermes:bundled/work/demo":                          {"bundled", official},
		"hermes:optional/demo":                              {"optional", official},
		"official/work/demo":                                {"root", official},
	} {
		m.gives(Installed)(m.install(id, Options{Yes: true, Force: true}))
		m.holds(want[0])
		if record := m.record(); record.SourceID != id || record.TrustLevel != want[1] {
			t.Errorf("%s is recorded as %+v", id, record)
		}
		m.gives(Unchanged)(m.Update(t.Context(), "demo", yes))
	}
	m.refuses(messages.CodeUnavailable, "prompts disabled")(m.install("gh:owner/private", yes))
	m.refuses(messages.CodeUnavailable, "404")(m.install("some/work/absent", yes))
	m.refuses(CodeInvalidSkill, "remote repository")(m.install("some/work/local", yes))

	offline := newMachine(t, fmt.Sprintf("github_url = '%s/none'\nhermes_repo = '%s/%s'", address, m.dir, hermes))
	offline.gives(Installed)(offline.install("hermes:optional/demo", yes))
	offline.holds("optional")
}

func TestACloneThatNeverEndsIsStopped(t *testing.T) {
	mux := http.NewServeMux()
	m, _ := serve(t, mux)
	m.git(".", "version")
	ctx, cancel := context.WithCancelCause(t.Context())
	mux.HandleFunc("/git/owner/", func(_ http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "slow") {
			cancel(errors.New("out of time"))
		}
		<-r.Context().Done() // which needs git's own children to be gone
	})
	m.refuses(messages.CodeUnavailable, "out of time")(m.Install(ctx, "gh:owner/slow", yes))
	m.maxClone = 1
	m.refuses(messages.CodeUnavailable, "larger than")(m.install("gh:owner/large", yes))
	m.holds("")
}

func TestDiscoveryRanksBothSourcesAndSurvivesOne(t *testing.T) {
	var limited atomic.Bool
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v3/search/repositories", func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); query.Get("q") != "pdf topic:lemon-skill" || query.Get("sort") != "stars" || r.Header.Get("Authorization") != "Bearer token" {
			t.Errorf("asked %v with %v", r.URL, r.Header)
		}
		if limited.Load() {
			answer(http.StatusForbidden, `{"message": "API rate limit exceeded"}`)(w, r)
			return
		}
		fmt.Fprint(w, `{"total_count": 3, "incomplete_results": false, "items": [
			{"full_name": "a/famous", "name": "famous", "description": null, "stargazers_count": 900},
			{"full_name": "b/pdf", "name": "pdf", "description": "Reads\n\u001b[2JPDF", "stargazers_count": 40},
			{"full_name": "c/x; y", "name": "pdf", "stargazers_count": 99}]}`)
	})
	mux.HandleFunc("GET /registry/search", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the registry was sent GitHub's token")
		}
		fmt.Fprint(w, `{"skills": [{"ref": "some/docs/pdf", "name": "pdf"}]}`)
	})
	m, address := serve(t, mux, "GITHUB_TOKEN=token")
	var notices string
	m.Notice = func(text string) { notices += text }
	found, err := m.Discover(t.Context(), "pdf", 10)
	if want := "[{github:b/pdf pdf Reads PDF 40 110} {github:a/famous famous  900 100} {some/docs/pdf pdf  0 50}]"; err != nil || fmt.Sprint(found) != want {
		t.Errorf("got %v and %v, want %s", found, err, want)
	}
	limited.Store(true)
	if found, err = m.Discover(t.Context(), "pdf", 10); err != nil || len(found) != 1 || !strings.Contains(notices, "rate limit exceeded") {
		t.Errorf("got %v and %v, with the notices %q", found, err, notices)
	}
	alone := newMachine(t, "github_api_url = '"+address+"/api/v3'", "GITHUB_TOKEN=token")
	if _, err := alone.Discover(t.Context(), "pdf", 10); err == nil {
		t.Error("no search succeeded, and there is no error")
	}
}
