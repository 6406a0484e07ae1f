package skills

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lemon/actors"
	"lemon/internal/config"
	"lemon/internal/faculty"
	"lemon/internal/tools"
	"lemon/supervisors"
)

// rig is a user with a home and a git repository, and the registry's real grains.
type rig struct {
	*Registry
	t        *testing.T
	dir      string
	settings *config.Settings
	places   Places
	tree     *supervisors.Tree
	runtime  *actors.Runtime
	scans    atomic.Int64
	notices  []string
}

func newRig(t *testing.T, watch bool, idle time.Duration) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, dir: t.TempDir(), tree: supervisors.NewTree()}
	user, err := config.Load(r.path(".lemon"), []string{"HOME=" + r.dir, "PATH=" + r.path("bin"), "SET=1"})
	must(t, err)
	r.write("repo/.git", "")
	r.write("repo/app/main.go", "")
	r.settings, r.places = &user.Settings, PlacesOf(&user.Settings, r.path("repo/app"))
	r.Registry = &Registry{Watch: watch, Settings: func() *config.Settings { return r.settings }, Scanned: func() { r.scans.Add(1) }}
	r.runtime = actors.New(actors.Options{Tree: r.tree, Skills: r.Registry, Limits: actors.Limits{Idle: idle}})
	r.Snapshot = r.runtime.SkillSnapshot
	for _, child := range r.runtime.Children() {
		if child.Name == "registry" {
			must(t, r.tree.Start(supervisors.Spec{Name: "node", Children: []supervisors.Child{child}}))
		}
	}
	t.Cleanup(func() { r.tree.Stop() })
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(name, text string) {
	r.t.Helper()
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	must(r.t, os.WriteFile(r.path(name), []byte(text), 0o700))
}

func (r *rig) skill(dir, front, body string) {
	r.t.Helper()
	r.write(dir+"/"+File, "---\n"+front+"\n---\n"+body)
}

func (r *rig) env() tools.Env { return tools.Env{Cwd: r.places.Cwd, Home: r.settings.Home()} }

func (r *rig) brief(prompt string) faculty.Briefing {
	return r.Brief(r.t.Context(), faculty.Turn{
		Env: r.env(), Settings: r.settings, Prompt: prompt,
		Offers: isOwnTool, Notice: func(text string) { r.notices = append(r.notices, text) },
	})
}

func (r *rig) call(arguments string) (tools.Result, error) {
	plan, err := r.Tools()[0].Plan(r.env(), json.RawMessage(arguments))
	if err != nil {
		return tools.Result{}, err
	}
	return plan.Run(r.t.Context())
}

// lists waits until the system prompt holds text.
func (r *rig) lists(text string) {
	r.t.Helper()
	eventually(r.t, "the prompt to hold "+text, func() bool { return strings.Contains(r.brief("").System, text) })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(20 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
