package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"lemon/internal/daemon"
	"lemon/internal/keeper"
)

// node is a scratch home, and the process that serves it.
type node struct {
	name, home string
	process    *daemon.Process
}

// newNode makes a home whose model plays the script of the same name.
func (s *stage) newNode(name string) *node {
	n := &node{name: name, home: filepath.Join(s.dir, name)}
	s.nodes = append(s.nodes, n)
	s.fail(os.Mkdir(n.home, 0o700))
	settings := fmt.Sprintf("[defaults]\nmodel = %q\n", "script:"+filepath.Join(s.dir, name+".toml"))
	s.fail(os.WriteFile(filepath.Join(n.home, "config.toml"), []byte(settings), 0o600))
	return n
}

// child prepares a command for n's home. It gets a list of variables and not
// the user's own, among which are keys and settings.
func (s *stage) child(ctx context.Context, n *node, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"HOME=" + s.dir, "TMPDIR=" + s.dir, "LEMON_HOME=" + n.home}
	for _, name := range []string{"PATH", "TERM", "NO_COLOR", "TZ"} {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

// start runs n in the background, and waits until it is ready.
func (s *stage) start(n *node, flags ...string) { s.launch(n, "", append([]string{"start"}, flags...)) }

// join is start for a node with an invite. It is shown with its home, as that is
// all that makes it another machine.
func (s *stage) join(n *node, code string, flags ...string) {
	s.launch(n, "LEMON_HOME="+n.name+" ", append([]string{"join", code}, flags...))
}

func (s *stage) launch(n *node, setting string, words []string) {
	if s.over() {
		return
	}
	args, logName := slices.Concat([]string{"node"}, words, []string{"--listen", "127.0.0.1:0"}), n.name+".log"
	s.prompt(setting + commandLine("lemon", args) + " > " + logName + " 2>&1 &")
	cmd := s.child(context.Background(), n, s.options.Lemon, args...)
	// A node that is to be kept must outlive the terminal. Any other must not.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: s.options.Keep}
	process, err := daemon.Start(cmd, filepath.Join(s.dir, logName))
	if s.fail(err); err != nil {
		return
	}
	n.process = process
	s.await("the node to be ready", func() bool {
		if process.Ended() {
			s.fail(fmt.Errorf("the node did not start: %s", process.Said()))
		}
		return s.ready(n)
	})
}

func (n *node) pid() int { return n.process.Pid }

// stop ends n as a user would.
func (s *stage) stop(n *node) {
	if s.lemon(n, "node", "stop"); !s.over() {
		n.process.Exit()
	}
}

func (s *stage) kill(n *node) {
	if s.over() {
		return
	}
	s.prompt("kill -9 " + strconv.Itoa(n.pid()))
	s.fail(n.process.Kill())
	n.process.Exit()
}

// destroy returns when n and all of its commands are dead.
func (n *node) destroy() error {
	if n.process == nil {
		return nil
	}
	n.process.End(os.Kill)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	// The lock is free once the node's keeper has killed what was left.
	successor, err := keeper.Open(ctx, filepath.Join(n.home, "keeper.lock"))
	if err != nil {
		return err
	}
	return successor.Close()
}
