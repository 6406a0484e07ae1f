package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"lemon/internal/controlplane"
	"lemon/internal/terminal"
	"lemon/messages"
)

func (a *app) runsCommand() *cobra.Command {
	group := a.group("runs", "", "List, follow and cancel runs",
		a.runsList(), a.runsShow(), a.runsWait(), a.runsWatch(), a.runsCancel())
	for _, cmd := range group.Commands() {
		a.addNodeFlag(cmd)
	}
	return group
}

func (a *app) runsList() *cobra.Command {
	var filter messages.RunFilter
	cmd := &cobra.Command{Use: "list", Short: "List runs, newest first"}
	paging := addPaging(cmd, 20)
	cmd.Flags().StringVarP(&filter.SessionKey, "session", "s", "", "only runs of the session with this `KEY`")
	cmd.Flags().BoolVar(&filter.Active, "active", false, "only runs that have not ended")
	completeFlag(cmd, "session", a.completeSessions)
	completeFlag(cmd, "before", a.completeRuns(false))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		filter.Limit, filter.Before = paging.limit, paging.before
		found, err := call[controlplane.Runs](cmd.Context(), a, a.attach, "runs.recent.list", controlplane.RunFilter{RunFilter: filter, At: a.at()})
		if err == nil {
			a.console.Runs(found.Runs)
		}
		return err
	}
	return cmd
}

func (a *app) getRun(ctx context.Context, id string) (messages.Run, error) {
	return call[messages.Run](ctx, a, a.attach, "runs.get", a.runRef(id))
}

func (a *app) runsShow() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show a run as it is now",
		ValidArgsFunction: positional(a.completeRuns(false)),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := a.getRun(cmd.Context(), args[0])
			if err == nil {
				a.console.Run(run)
			}
			return err
		},
	}
}

func (a *app) runsWait() *cobra.Command {
	return &cobra.Command{
		Use: "wait ID", Short: "Wait for a run's answer, and exit as run would",
		Long:              "Wait for a run's answer, and exit as run would. Ctrl-C leaves the run going.",
		ValidArgsFunction: positional(a.completeRuns(false)),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			run, err := a.getRun(ctx, args[0])
			if err != nil {
				return err
			}
			if run.WaitingFor != nil && run.WaitingFor.Approval != nil {
				a.console.Awaits(*run.WaitingFor.Approval)
			}
			if !run.Status.Ended() {
				run, err = call[messages.Run](ctx, a, a.attach, "agent.wait", a.runRef(args[0]))
			}
			return finishWaiting(ctx, a.newView(ctx, nil), args[0], run, err)
		},
	}
}

func (a *app) runsWatch() *cobra.Command {
	return &cobra.Command{
		Use: "watch ID", Short: "Follow a run and answer its approvals",
		Long:              "Show a run's progress so far, follow it, and answer its approvals.\nCtrl-C leaves the run going.",
		ValidArgsFunction: positional(a.completeRuns(true)),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if err := a.open(ctx, a.attach); err != nil {
				return err
			}
			keyboard := a.console.OpenKeyboard()
			defer keyboard.Close()
			view := a.newView(ctx, keyboard)
			var run messages.Run
			err := stream(ctx, a.link, "runs.watch", a.runRef(args[0]), &run, view.Follow)
			return finishWaiting(ctx, view, args[0], run, err)
		},
	}
}

// finishWaiting shows the end of a wait for a run that is not this command's own.
func finishWaiting(ctx context.Context, view *terminal.View, id string, run messages.Run, err error) error {
	if err != nil {
		if run = unreceipted(id, "", err); ctx.Err() != nil || run.Status != messages.OutcomeUnknown {
			return err
		}
	}
	view.Finish(run)
	return exitOf(run)
}

func (a *app) runsCancel() *cobra.Command {
	var request messages.Cancel
	cmd := &cobra.Command{
		Use: "cancel [ID]", Short: "Cancel a run, or a session's",
		Long: `Cancel a run, or a session's.

The command returns once the request is stored. A run that has started ends
when its tools have stopped.`,
		ValidArgsFunction: positional(a.completeRuns(true)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if request.RunID = optional(args, 0); (request.RunID == "") == (request.SessionKey == "") || request.All && request.RunID != "" {
				return usagef("give a run's ID, or else --session KEY with or without --all; `lemon runs list --active` shows both")
			}
			aborted, err := call[controlplane.Aborted](cmd.Context(), a, a.attach, "chat.abort", controlplane.Cancel{Cancel: request, At: a.at()})
			if err != nil {
				return err
			}
			text := "nothing to cancel: no such work is queued or running"
			if len(aborted.RunIDs) > 0 {
				text = "cancelled " + strings.Join(aborted.RunIDs, "\ncancelled ")
			}
			a.console.Result(aborted, text)
			return nil
		},
	}
	cmd.Flags().StringVarP(&request.SessionKey, "session", "s", "", "cancel the active run of the session with this `KEY`")
	cmd.Flags().BoolVar(&request.All, "all", false, "with --session, cancel its backlog too")
	completeFlag(cmd, "session", a.completeSessions)
	return cmd
}
