package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
)

// TestMain is also the process that dies: given a folder, an operation and a
// step, it sends itself SIGKILL on reaching that step.
func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != "die" {
		os.Exit(m.Run())
	}
	in, err := installerAt(os.Args[2])
	if err != nil {
		panic(err)
	}
	in.reached = func(step string) {
		if step == os.Args[4] {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}
	switch ctx := context.Background(); os.Args[3] {
	case "install":
		_, err = in.Install(ctx, "./demo", yes)
	case "update":
		_, err = in.Update(ctx, "demo", yes)
	case "remove":
		_, err = in.Remove(ctx, "demo", yes)
	}
	fmt.Println("survived:", err)
}

func TestAKillLeavesTheOldSkillOrTheNew(t *testing.T) {
	self, _ := os.Executable()
	steps := []string{"fetched", "staged", "approved", "intended", "moved", "recorded"}
	for operation, c := range map[string]struct {
		before, after string
		steps         []string
	}{
		"install": {"", "new", steps},
		"update":  {"old", "new", steps},
		"remove":  {"old", "", steps[3:]},
	} {
		for _, step := range c.steps {
			t.Run(operation+" "+step, func(t *testing.T) {
				m := newMachine(t, "")
				if c.before != "" {
					m.skill("demo", c.before)
					m.gives(Installed)(m.install("./demo", yes))
				}
				m.skill("demo", "new")
				cmd := exec.Command(self, "die", m.dir, operation, step)
				if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != -1 {
					t.Fatalf("it was not killed: %v\n%s", err, output)
				}
				want := c.before
				if slices.Contains(steps[4:], step) {
					want = c.after
				}
				if body, _ := os.ReadFile(m.Places.Scope(false).Root + "/demo/bin/run"); string(body) != want {
					t.Errorf("before any mending the skill is %q, want %q", body, want)
				}
				m.must(Mend(m.Places))
				m.holds(want)
				m.gives(Installed)(m.install("./demo", Options{Yes: true, Force: true}))
				m.holds("new")
			})
		}
	}
}
