package webui

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"lemon/internal/controlplane"
	"lemon/internal/tokens"
	"lemon/messages"
)

const (
	// shownChildren bounds the children drawn under one supervisor.
	shownChildren = 40
	shownTraces   = 14
	// freshFor is how long an actor that has just started stands out.
	freshFor = 2 * time.Second
)

func treeSection() section {
	return section{
		name: "tree", label: "Tree",
		pages:   []page{{route: "/tree", template: "tree", load: func(v *visit) (any, error) { return loadTree(v, nil) }, follow: followTree}},
		actions: []action{{"/tree/kill", kill}},
	}
}

type treePage struct {
	// Node is the other node whose tree this is, or "".
	Node  string
	Nodes []messages.Node
	Root  branch
	// Actors, Mail and Restarts are totals.
	Actors, Mail, Restarts int
	Path                   *runPath
	Runs                   []messages.Run
	Traces                 []messages.Trace
}

// branch is an actor as it is drawn.
type branch struct {
	messages.Actor
	Role string
	// OnPath marks one that the chosen run goes through.
	OnPath, Fresh, Killable bool
	Branches                []branch
	Hidden                  int
}

func loadTree(v *visit, traces []messages.Trace) (*treePage, error) {
	p := &treePage{Node: v.field("node"), Traces: traces}
	root, err := ask[messages.Actor](v, "actor.tree", controlplane.At{Node: p.Node})
	if err != nil {
		return nil, err
	}
	nodes, err := ask[controlplane.Nodes](v, "node.list", nil)
	if err != nil {
		return nil, err
	}
	p.Nodes, p.Restarts = nodes.Nodes, root.Restarts
	if p.Runs, p.Path, err = choosePath(v, nodes.Nodes); err != nil {
		return nil, err
	}
	p.Root = p.grow(root)
	p.Root.Killable = false
	return p, nil
}

func (p *treePage) grow(actor messages.Actor) branch {
	p.Actors++
	p.Mail += actor.Mailbox
	b := branch{
		Actor: actor, Role: roleOf(actor.Address), Killable: p.Node == "",
		OnPath: p.Path.passes(cmp.Or(p.Node, p.Nodes[0].Name), actor.Address), Fresh: time.Since(time.UnixMilli(actor.StartedAtMs)) < freshFor,
	}
	for _, child := range actor.Children {
		grown := p.grow(child)
		if len(b.Branches) < shownChildren || slices.ContainsFunc(grown.Branches, func(b branch) bool { return b.OnPath }) {
			b.Branches = append(b.Branches, grown)
		} else {
			b.Hidden++
		}
	}
	return b
}

// roles says what each kind of actor is for. A name with a slash stands for all that begin so.
const roles = `node: the root
store: retention and space
bus: events and progress
scheduler: slots for runs
registry: the skills in use
skills/: a snapshot of skills
cluster: the other nodes
port: sorts gossip from links
gossip: who is alive
renewal: the certificate
link/: one node's beats
roster: a link for each member
mcp: tool servers
drivers: programs behind tools
memory: turns receipts into documents
honcho: uploads turns, if Honcho is on
conversations: started by a message, stopped when idle
coordinator/: admits
worker/: waits for a slot
session/: history and the agent loop
run/: one attempt
followups: posts subagents' results
recovery: wakes stored work
agenda: jobs, goals and boards
games: the games being played
steward: gives games their runners
game/: plays one game
fates: asks about unknown runs
evictions: ends a removed node's runs
channels: chat platforms
channel/: listens and sends
outbox: turns receipts into messages
progress: previews and approvals
switchboard: follows the settings
output: deletes old output
controlplane: serves clients and pages
a2a: serves peers
`

func roleOf(address string) string {
	if kind, _, found := strings.Cut(address, "/"); found {
		address = kind + "/"
	}
	for line := range strings.Lines(roles) {
		if role, found := strings.CutPrefix(line, address+": "); found {
			return strings.TrimSpace(role)
		}
	}
	return ""
}

// followTree draws at each start and exit of an actor, and keeps the latest of those.
func followTree(v *visit, sc *screen) error {
	var mu sync.Mutex
	traces := []messages.Trace{}
	sc.beside(func() error {
		return controlplane.Follow(v.Context(), v.node, "actor.watch", nil, nil, func(trace messages.Trace) {
			mu.Lock()
			defer mu.Unlock()
			if trace.Address != "" {
				traces = append([]messages.Trace{trace}, traces[:min(len(traces), shownTraces-1)]...)
			}
			sc.poke()
		})
	})
	return sc.keep(func() error {
		mu.Lock()
		seen := traces
		mu.Unlock()
		return sc.drawPage("tree", v, func(v *visit) (any, error) { return loadTree(v, seen) })
	})
}

func kill(v *visit) (outcome, error) {
	actor := controlplane.ActorRef{Address: v.FormValue("address")}
	notice := "Killed " + actor.Address
	if actor.Address == "controlplane" { // which is what answers this request
		return outcome{Notice: notice, after: func() { _, _ = v.do("actor.kill", actor, "") }}, v.node.Needs("actor.kill", tokens.Admin)
	}
	return v.do("actor.kill", actor, notice)
}
