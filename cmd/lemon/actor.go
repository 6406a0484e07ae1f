package main

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"lemon/internal/controlplane"
	"lemon/internal/node"
	"lemon/internal/suggest"
	"lemon/messages"
)

func (a *app) actorCommand() *cobra.Command {
	cmd := a.group("actor", "actors", "See, message and kill the node's actors",
		a.actorTree(), a.actorMessages(), a.actorAsk(), a.actorTell(), a.actorInspect(), a.actorTrace(), a.actorKill())
	cmd.Long = `See, message and kill the node's actors.

An ADDRESS is as "lemon actor tree" shows it: coordinator/KEY, worker/KEY and
session/KEY for a session's key, run/ID, scheduler and so on.`
	return cmd
}

func (a *app) actorTree() *cobra.Command {
	cmd := &cobra.Command{Use: "tree", Short: "Draw the supervision tree"}
	watch := cmd.Flags().BoolP("watch", "w", false, "keep it current, and list restarts as they happen")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *watch && elsewhere(a.console.Node) {
			return usagef("--watch follows only this node's tree; leave it out, or run the command on %s", a.console.Node)
		}
		if *watch {
			return a.watchTree(cmd.Context())
		}
		root, err := a.tree(cmd.Context())
		if err == nil {
			a.console.Tree(root)
		}
		return err
	}
	return a.addNodeFlag(cmd)
}

func (a *app) tree(ctx context.Context) (messages.Actor, error) {
	return call[messages.Actor](ctx, a, node.Connect, "actor.tree", a.at())
}

func (a *app) watchTree(ctx context.Context) error {
	if err := a.open(ctx, node.Connect); err != nil {
		return err
	}
	var unfetched error
	err := stream(ctx, a.link, "actor.watch", nil, nil, func(changes <-chan messages.Trace) {
		unfetched = a.console.WatchTree(changes, func() (messages.Actor, error) { return a.tree(ctx) })
	})
	return cmp.Or(err, unfetched)
}

func (a *app) actorMessages() *cobra.Command {
	return &cobra.Command{
		Use: "messages [TYPE]", Short: "List the messages that actors take, with their fields",
		ValidArgsFunction: positional(completeTypes),
		RunE: func(_ *cobra.Command, args []string) error {
			catalog := messages.Catalog()
			if len(args) == 0 {
				a.console.Catalog(catalog, catalog...)
				return nil
			}
			var names []string
			for _, message := range catalog {
				if strings.EqualFold(message.Name, args[0]) {
					a.console.Catalog(message, message)
					return nil
				}
				names = append(names, message.Name)
			}
			return messages.Errorf(messages.CodeInvalidMessage, "unknown message type %q; %s", args[0], suggest.Hint(args[0], names))
		},
	}
}

// letterCommand is a command that sends the message that its arguments spell.
func (a *app) letterCommand(name, short, example string, send func(context.Context, controlplane.Letter) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " ADDRESS TYPE [JSON]", Short: short, Example: example,
		Long:              short + ".\n\nJSON holds the message's fields; with - they are read from standard input.",
		ValidArgsFunction: positional(a.completeAddresses, completeTypes),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			letter := controlplane.Letter{ActorRef: controlplane.ActorRef{Address: args[0]}, Type: args[1]}
			fields := cmp.Or(optional(args, 2), "{}")
			if fields == "-" {
				if fields, err = a.readInput(cmd.Context()); err != nil {
					return err
				}
			}
			if err := json.Unmarshal([]byte(fields), &letter.Message); err != nil {
				return messages.Errorf(messages.CodeInvalidMessage, `the message is not JSON: %v; quote it whole, as in '{"prompt": "hi"}'`, err)
			}
			return send(cmd.Context(), letter)
		},
	}
}

func (a *app) actorAsk() *cobra.Command {
	return a.letterCommand("ask", "Send a message and print the reply", `  lemon actor ask coordinator/work Submit '{"prompt": "hi"}'`,
		func(ctx context.Context, letter controlplane.Letter) error {
			return a.printReply(ctx, "actor.ask", letter)
		})
}

func (a *app) actorTell() *cobra.Command {
	return a.letterCommand("tell", "Send a message without waiting for the reply", `  lemon actor tell coordinator/work Cancel '{"all": true}'`,
		func(ctx context.Context, letter controlplane.Letter) error {
			return a.do(ctx, node.Connect, "actor.tell", letter, "sent "+letter.Type+" to "+letter.Address)
		})
}

func (a *app) printReply(ctx context.Context, method string, params any) error {
	reply, err := call[json.RawMessage](ctx, a, node.Connect, method, params)
	if err == nil {
		a.console.Document(reply)
	}
	return err
}

// addressCommand is a command whose one argument is an actor.
func (a *app) addressCommand(name, short string, act func(context.Context, controlplane.ActorRef) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " ADDRESS", Short: short,
		ValidArgsFunction: positional(a.completeAddresses),
		RunE: func(cmd *cobra.Command, args []string) error {
			return act(cmd.Context(), controlplane.ActorRef{Address: args[0]})
		},
	}
}

func (a *app) actorInspect() *cobra.Command {
	return a.addressCommand("inspect", "Print an actor's state", func(ctx context.Context, actor controlplane.ActorRef) error {
		return a.printReply(ctx, "actor.inspect", actor)
	})
}

func (a *app) actorTrace() *cobra.Command {
	return a.addressCommand("trace", "Follow an actor's messages, starts and exits", func(ctx context.Context, actor controlplane.ActorRef) error {
		if err := a.open(ctx, node.Connect); err != nil {
			return err
		}
		return stream(ctx, a.link, "actor.trace", actor, nil, func(traces <-chan messages.Trace) { a.console.Trace(actor.Address, traces) })
	})
}

func (a *app) actorKill() *cobra.Command {
	return a.addressCommand("kill", "Kill an actor, for its supervisor to restart", func(ctx context.Context, actor controlplane.ActorRef) error {
		return a.do(ctx, node.Connect, "actor.kill", actor, "killed "+actor.Address)
	})
}
