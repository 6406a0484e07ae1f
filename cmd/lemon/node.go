package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"lemon/internal/node"
	"lemon/messages"
)

func (a *app) nodeCommand() *cobra.Command {
	return a.group("node", "nodes", "Start and stop the node that keeps work going", a.nodeStart(), a.nodeStop())
}

func (a *app) nodeStart() *cobra.Command {
	var name, listen, cwd string
	cmd := &cobra.Command{
		Use: "start", Short: "Run a node in the foreground",
		Long: `Run a node in the foreground.

It resumes the work that was stored when the last one ended. Ctrl-C or SIGTERM
lets running tools finish for a short while; a second signal ends it at once,
which loses nothing either. The name and the directory are remembered.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := a.options()
			if err == nil && cwd != "" {
				cwd, err = filepath.Abs(cwd)
			}
			if err != nil {
				return err
			}
			options.Name, options.Listen, options.Cwd, options.Log = name, listen, cwd, a.console.Log()
			return a.serve(cmd.Context(), options)
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the node's `NAME`")
	cmd.Flags().StringVar(&listen, "listen", "", "the control plane's `ADDR`; port 0 picks one (default: 127.0.0.1:4040)")
	cmd.Flags().StringVar(&cwd, "cwd", "", "the `DIR` of runs that name none")
	completeFlag(cmd, "cwd", directories)
	return cmd
}

func (a *app) serve(ctx context.Context, options node.Options) error {
	running, err := node.Start(ctx, options)
	if err != nil {
		return err
	}
	a.console.Banner(running.Status())
	defer context.AfterFunc(ctx, func() { a.console.Note("stopping; a second Ctrl-C does not wait for running tools") })()
	return running.Wait(ctx)
}

func (a *app) nodeStop() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "Stop the node, and wait until it has",
		Long: "Stop the node, and wait until it has. Unfinished runs resume at the next start.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := a.options()
			if err != nil {
				return err
			}
			pid, err := node.Stop(cmd.Context(), options)
			if err == nil {
				a.console.Result(map[string]any{"stopped": true, "pid": pid}, fmt.Sprintf("stopped the node (process %d)", pid))
			}
			return err
		},
	}
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show the node, and exit 0 only if it is ready for work",
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := call[messages.NodeStatus](cmd.Context(), a, node.Connect, "status", nil)
			if err != nil {
				return err
			}
			if a.console.Status(status); !status.Ready {
				return exit(exitFailed)
			}
			return nil
		},
	}
}
