package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lemon/internal/controlplane"
	"lemon/internal/node"
	"lemon/messages"
)

const maxInviteLife = 30 * 24 * time.Hour

func (a *app) nodeInvite() *cobra.Command {
	cmd := &cobra.Command{
		Use: "invite NAME", Short: "Print the command with which another machine joins",
		Long: `Print the command with which another machine joins as NAME.

The invite works once, and is a secret until then. This node must be the
cluster's first, and running with --cluster. It may run work on the new node;
the reverse takes --allow.`,
		Example: `  lemon node invite builder
  lemon node invite laptop --allow --expires 24h`,
	}
	allow := cmd.Flags().Bool("allow", false, "let the new node run work on this one")
	expires := cmd.Flags().String("expires", "1h", "the `TIME` for which it works, up to 720h")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		life, err := time.ParseDuration(*expires)
		if err != nil || life < time.Millisecond || life > maxInviteLife {
			return usagef("an invite cannot last %q; give --expires a time such as 10m or 24h, up to 720h", *expires)
		}
		request := controlplane.Invitation{NodeRef: controlplane.NodeRef{Name: args[0]}, Allow: *allow, ExpiresInMs: int(life.Milliseconds())}
		invite, err := call[messages.Invite](cmd.Context(), a, node.Connect, "node.invite", request)
		if err == nil {
			a.console.Invite(invite)
		}
		return err
	}
	return cmd
}

func (a *app) nodeJoin() *cobra.Command {
	cmd := &cobra.Command{
		Use: "join CODE", Short: "Join a cluster with an invite, and run as a node",
		Long: `Join a cluster with an invite, and run as a node in the foreground.

The invite gives the node its name. Without --cluster it picks its own address,
on the route to the inviter. From then on a plain "lemon node start" rejoins.`,
		Example: "  lemon node join lemon1… --cwd ~/project",
		// A code that was wrapped on its way here comes in pieces.
		Args: func(cmd *cobra.Command, args []string) error {
			return argumentsOfUse(cmd, []string{strings.Join(args, "")})
		},
	}
	flags := addStartFlags(cmd)
	cmd.Flags().BoolVar(&flags.Leave, "leave", false, "give up the cluster that this node is in")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags.Invite = strings.Join(args, "")
		return a.serve(cmd.Context(), *flags, func(options node.Options, status messages.NodeStatus) {
			a.console.Joined(status, authority(cmd.Context(), options), options.Home)
		})
	}
	return cmd
}

// authority returns the name of the cluster's first node, or "" if the home's
// node does not say.
func authority(ctx context.Context, options node.Options) string {
	link, err := node.Connect(ctx, options)
	if err != nil {
		return ""
	}
	defer link.Close(ctx)
	var cluster controlplane.Nodes
	_ = link.Call(ctx, "node.list", nil, &cluster)
	for _, member := range cluster.Nodes {
		if member.Authority {
			return member.Name
		}
	}
	return ""
}

func (a *app) nodeList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the cluster's nodes, this one first"}
	paging := addPaging(cmd, 100)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cluster, err := call[controlplane.Nodes](cmd.Context(), a, node.Attach, "node.list", nil)
		if err != nil {
			return err
		}
		slices.Reverse(cluster.Nodes) // a page turns it round again
		nodes, err := page(paging, cluster.Nodes, func(n messages.Node) string { return n.Name })
		if err == nil {
			a.console.Nodes(nodes)
		}
		return err
	}
	return cmd
}

// memberCommand is a command whose one argument is another node. done is what
// it prints, with that node's name for %s.
func (a *app) memberCommand(name, short, more, done string) *cobra.Command {
	return &cobra.Command{
		Use: name + " NAME", Short: short, Long: short + ".\n\n" + more,
		ValidArgsFunction: positional(a.completeNodes),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), node.Attach, "node."+name, controlplane.NodeRef{Name: args[0]}, fmt.Sprintf(done, args[0]))
		},
	}
}

func (a *app) nodeAllow() *cobra.Command {
	return a.memberCommand("allow", "Let another node run work on this one",
		"It answers its own runs' approvals, so it can do all that this node's tool\npolicy does not deny.", "%s may run work on this node")
}

func (a *app) nodeDisallow() *cobra.Command {
	return a.memberCommand("disallow", "Stop another node from running work on this one",
		"The runs that it has delegated here end.", "%s may not run work on this node")
}

func (a *app) nodeRemove() *cobra.Command {
	return a.memberCommand("remove", "Revoke a node, or withdraw its invite",
		"Its delegated runs end and its name is free; it needs a new invite to return.\nOnly the cluster's first node removes.", "removed %s")
}

// addNodeFlag lets a command ask another node in place of this one.
func (a *app) addNodeFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.console.Node, "node", "", "ask the node with this `NAME`")
	completeFlag(cmd, "node", a.completeNodes)
	return cmd
}

// at is the node that the command asks.
func (a *app) at() controlplane.At {
	if !elsewhere(a.console.Node) {
		return controlplane.At{}
	}
	return controlplane.At{Node: a.console.Node}
}

// attach is [node.Attach], unless the command asks another node: only a lasting
// one has links.
func (a *app) attach(ctx context.Context, options node.Options) (*node.Link, error) {
	if elsewhere(a.console.Node) {
		return node.Connect(ctx, options)
	}
	return node.Attach(ctx, options)
}

func (a *app) runRef(id string) controlplane.RunRef {
	return controlplane.RunRef{RunID: id, At: a.at()}
}

func elsewhere(name string) bool { return name != "" && name != messages.LocalNode }
