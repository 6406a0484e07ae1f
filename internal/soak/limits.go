package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"lemon/internal/config"
	"lemon/messages"
)

// refusalCPU is the most that a node may spend on all that it is offered over a limit.
const refusalCPU = 10 * time.Second

// A limit is a key of [limits], on one of the ways in.
type limit struct {
	name, key string
	// usual is the default, and tiny is set in its place at that size.
	usual, tiny int
	settings    string
	// try returns two jobs: one just under the limit, and one far over it.
	try func(n *node, limit int) (under, over func() error)
}

func limitChecks() (list []check) {
	usual := config.Default().Limits
	for _, l := range []limit{
		{"prompt", "prompt_bytes", usual.PromptBytes, kib, "", sized(0, 15, sendPrompt)},
		{"stdin", "prompt_bytes", usual.PromptBytes, kib, "", sized(8, 2048, pipePrompt)},
		{"frame", "frame_bytes", usual.FrameBytes, 64 * kib, "", sized(128, 128, sendFrame)},
		{"event", "provider_event_bytes", usual.ProviderEventBytes, 64 * kib, "", sized(256, 64, modelSends("event"))},
		{"mcp", "provider_event_bytes", usual.ProviderEventBytes, 64 * kib, "", sized(256, 64, callMCP)},
		{"nesting-request", "nesting", usual.Nesting, 20, "", sized(0, 1000, sendNested)},
		{"nesting-event", "nesting", usual.Nesting, 20, "", sized(4, 1000, modelSends("nested"))},
		{"backlog", "backlog", usual.Backlog, 4, "", queued(oneSession, 1)},
		{"launches", "launches", usual.Launches, 4, "backlog = 100000", queued(oneSession, 1)},
		{"workers", "waiting_workers", usual.WaitingWorkers, 4, "", queued("", config.Default().Gateway.MaxConcurrentRuns)},
		{"subscriber", "subscriber_events", usual.SubscriberEvents, 32, "", stallSubscriber},
	} {
		list = append(list, check{"limit-" + l.name, l.check})
	}
	return append(list, check{"limit-nesting-yaml", yamlLimit}, check{"limit-bundle", bundleLimit}, check{"limit-disk", diskLimit})
}

func (l limit) check(lab *lab) error {
	value, settings := l.usual, "[limits]\n"+l.settings
	if lab.tiny {
		value, settings = l.tiny, fmt.Sprintf("%s\n%s = %d", settings, l.key, l.tiny)
	}
	n, err := lab.newNode(settings)
	if err != nil {
		return err
	}
	under, over := l.try(n, value)
	return n.straddle(l.key, under, over)
}

// straddle wants under accepted, over refused in words that have name, and the node well.
func (n *node) straddle(name string, under, over func() error) error {
	accepting, err := n.measure(under)
	if err != nil {
		return errors.Join(fmt.Errorf("just under the limit: %w", err), n.death())
	}
	refusing, err := n.measure(over)
	if err := errors.Join(refusedBy(name, err), n.death()); err != nil {
		return err
	}
	n.say("under: %s; over: %s", accepting, refusing)
	if !n.tiny && refusing.cpu > refusalCPU {
		return fmt.Errorf("the refusal took over %s of CPU time", refusalCPU)
	}
	return errors.Join(n.finishHeld(), n.turn(messages.Submit{}))
}

func refusedBy(name string, err error) error {
	switch {
	case err == nil:
		return errors.New("far over the limit: accepted")
	case !strings.Contains(err.Error(), name):
		return fmt.Errorf("far over the limit: the refusal does not say %q: %w", name, err)
	}
	return nil
}

// sized tries the limit less the envelope that the job adds, and so many times the limit.
func sized(envelope, times int, job func(n *node, size int) error) func(*node, int) (under, over func() error) {
	return func(n *node, limit int) (under, over func() error) {
		return func() error { return job(n, limit-envelope) }, func() error { return job(n, limit*times) }
	}
}

func sendPrompt(n *node, size int) error { return n.turn(messages.Submit{Prompt: text(size)}) }

func pipePrompt(n *node, size int) error {
	_, err := n.run(prose(size), "run")
	return err
}

func modelSends(behaviour string) func(*node, int) error {
	return func(n *node, size int) error { return n.turn(messages.Submit{Model: named(behaviour, size)}) }
}

func callMCP(n *node, size int) error {
	err := writeFile(filepath.Join(n.path, "agent", "mcp.json"), fmt.Sprintf(`{"mcpServers": {"soak": {"url": %q}}}`, n.model.server.URL+"/mcp"))
	if err == nil {
		_, err = n.run(nil, "mcp", "call", "soak", "say", fmt.Sprintf(`{"size": %d}`, size))
	}
	return err
}

const oneSession = "busy"

// queued fills a queue behind the runs that the model holds, and then offers it ten
// times as much. With no key each message is a conversation.
func queued(key string, running int) func(*node, int) (under, over func() error) {
	return func(n *node, limit int) (under, over func() error) {
		under = func() error { return n.hold(key, running+limit) }
		over = func() (refusal error) {
			for range 10 * limit {
				if _, refusal = n.send(messages.Submit{SessionKey: key}); refusal == nil {
					return nil
				}
			}
			return refusal
		}
		return under, over
	}
}

// hold submits runs that cannot end until [node.finishHeld].
func (n *node) hold(key string, count int) error {
	n.model.hold()
	for range count {
		run, err := n.send(messages.Submit{SessionKey: key, Model: named("held", 0)})
		if err != nil {
			return err
		}
		n.held = append(n.held, run)
	}
	return nil
}

func (n *node) finishHeld() error {
	n.model.release()
	for _, run := range n.held {
		if err := n.finish(run); err != nil {
			return err
		}
	}
	return nil
}

// yamlLimit is that of a skill's front matter, which no key changes.
func yamlLimit(l *lab) error {
	n, err := l.newNode("")
	if err != nil {
		return err
	}
	under, over := sized(2, 20, func(n *node, depth int) error {
		name := fmt.Sprint("deep-", depth)
		front := fmt.Sprintf("---\nname: %s\ndescription: Use for depth\nmetadata: {deep: %s}\n---\nGo deep.\n", name, nested(depth))
		if err := writeFile(filepath.Join(n.cwd, name, "SKILL.md"), front); err != nil {
			return err
		}
		_, err := n.run(nil, "skill", "lint", filepath.Join(n.cwd, name))
		return err
	})(n, 100)
	return n.straddle("nests over 100", under, over)
}

// diskLimit moves the floor, and not the disk, which others may be writing to.
func diskLimit(l *lab) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(l.scratch, &disk); err != nil {
		return err
	}
	free := int(disk.Bavail) * int(disk.Bsize)
	roomy, errRoomy := l.newNode(fmt.Sprint("[limits]\nmin_free_disk_bytes = ", free/l.pick(10, 100)*9))
	full, errFull := l.newNode(fmt.Sprint("[limits]\nmin_free_disk_bytes = ", free*10))
	if err := errors.Join(errRoomy, errFull); err != nil {
		return err
	}
	under, err := roomy.measure(func() error { return roomy.turn(messages.Submit{}) })
	if err != nil {
		return fmt.Errorf("just above the floor: %w", err)
	}
	over, err := full.measure(func() error { return full.turn(messages.Submit{}) })
	l.say("under: %s; over: %s", under, over)
	return errors.Join(refusedBy("min_free_disk_bytes", err), full.call("sessions.list", nil, nil))
}
