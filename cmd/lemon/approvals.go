package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"lemon/internal/controlplane"
	"lemon/internal/node"
	"lemon/internal/suggest"
	"lemon/messages"
)

// scopes are the words of --scope, each the end of a decision's name.
var scopes = []string{"once", "session", "agent", "global"}

func (a *app) approvalsCommand() *cobra.Command {
	list := a.addNodeFlag(a.approvalsList())
	group := a.group("approvals", "approval", "Answer tool calls that wait for you, and manage grants",
		list, a.addNodeFlag(a.approvalsAllow()), a.addNodeFlag(a.approvalsDeny()), a.approvalsGrants(), a.approvalsRevoke())
	group.RunE = list.RunE
	return a.addNodeFlag(group)
}

func (a *app) approvals(ctx context.Context) (controlplane.Approvals, error) {
	all, err := call[controlplane.Approvals](ctx, a, a.attach, "exec.approvals.get", a.at())
	slices.SortStableFunc(all.Grants, func(x, y messages.Grant) int { return cmp.Compare(x.GrantedAtMs, y.GrantedAtMs) })
	return all, err
}

// approvalsListing is a command that prints one page of a part of the approvals.
func approvalsListing[T any](a *app, cmd *cobra.Command, part func(controlplane.Approvals) []T, id func(T) string, show func([]T)) *cobra.Command {
	paging := addPaging(cmd, 100)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all, err := a.approvals(cmd.Context())
		if err != nil {
			return err
		}
		items, err := page(paging, part(all), id)
		if err == nil {
			show(items)
		}
		return err
	}
	return cmd
}

func (a *app) approvalsList() *cobra.Command {
	return approvalsListing(a, &cobra.Command{Use: "list", Short: "Show the calls that wait for an answer, newest first"},
		func(all controlplane.Approvals) []messages.Approval { return all.Pending },
		func(approval messages.Approval) string { return approval.ApprovalID }, a.console.Approvals)
}

func (a *app) approvalsGrants() *cobra.Command {
	return approvalsListing(a, &cobra.Command{Use: "grants", Short: "List what is approved in advance, newest first"},
		func(all controlplane.Approvals) []messages.Grant { return all.Grants },
		func(grant messages.Grant) string { return grant.GrantID }, a.console.Grants)
}

func (a *app) approvalsAllow() *cobra.Command {
	var decision messages.Decide
	var scope string
	cmd := &cobra.Command{
		Use: "allow [ID]", Short: "Allow a call",
		Long: `Allow a call. The ID may be left out when only one is waiting.

A scope wider than once also stores a grant: for this exact call, for commands
with a --prefix, or for --any call of the tool. An approved command has all of
your rights.`,
		Example: `  lemon approvals allow
  lemon approvals allow --scope global --prefix "go test"`,
		ValidArgsFunction: positional(a.completeApprovals),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case !slices.Contains(scopes, scope):
				return usagef("unknown scope %q; %s", scope, suggest.Hint(scope, scopes))
			case decision.Prefix != "" && decision.AnyAction:
				return usagef("--prefix and --any each say what is granted; give one of them")
			case scope == "once" && (decision.Prefix != "" || decision.AnyAction):
				return usagef("--prefix and --any make a grant, which needs --scope session, agent or global")
			}
			decision.ApprovalID, decision.Decision = optional(args, 0), messages.Decision("approve_"+scope)
			return a.decide(cmd.Context(), decision)
		},
	}
	cmd.Flags().StringVar(&scope, "scope", "once", "the `SCOPE` of the answer: once, session, agent or global")
	cmd.Flags().StringVar(&decision.Prefix, "prefix", "", "grant every command that starts with these `WORDS`")
	cmd.Flags().BoolVar(&decision.AnyAction, "any", false, "grant every call of the tool, unless it runs commands")
	completeFlag(cmd, "scope", oneOf(scopes...))
	return cmd
}

func (a *app) approvalsDeny() *cobra.Command {
	decision := messages.Decide{Decision: messages.Deny}
	cmd := &cobra.Command{
		Use: "deny [ID]", Short: "Deny a call",
		Long:              "Deny a call. The model is told, and the run goes on.\nThe ID may be left out when only one is waiting.",
		ValidArgsFunction: positional(a.completeApprovals),
		RunE: func(cmd *cobra.Command, args []string) error {
			decision.ApprovalID = optional(args, 0)
			return a.decide(cmd.Context(), decision)
		},
	}
	cmd.Flags().StringVar(&decision.Reason, "reason", "", "the `TEXT` that tells the model why")
	return cmd
}

func (a *app) decide(ctx context.Context, decision messages.Decide) error {
	if decision.ApprovalID == "" {
		switch all, err := a.approvals(ctx); {
		case err != nil:
			return err
		case len(all.Pending) == 0:
			return messages.Errorf(messages.CodeNotFound, "no approval is waiting")
		case len(all.Pending) > 1:
			return usagef("%d approvals are waiting; give the ID of one from `lemon approvals list`", len(all.Pending))
		default:
			decision.ApprovalID = all.Pending[0].ApprovalID
		}
	}
	resolved, err := call[controlplane.Resolved](ctx, a, a.attach, "exec.approval.resolve", controlplane.Decide{Decide: decision, At: a.at()})
	if err == nil {
		a.console.Decided(resolved, resolved.Approval, resolved.Outcome)
	}
	return err
}

func (a *app) approvalsRevoke() *cobra.Command {
	return &cobra.Command{
		Use: "revoke ID", Short: "Remove a grant",
		ValidArgsFunction: positional(a.completeGrants),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), node.Attach, "exec.approvals.revoke", controlplane.GrantRef{GrantID: args[0]}, "revoked "+args[0])
		},
	}
}
