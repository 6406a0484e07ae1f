package actors

import (
	"slices"
	"strings"

	"lemon/messages"
	"lemon/persistence"
)

// scopeOf returns the scope of the grant that a decision makes, or "".
func scopeOf(decision messages.Decision, ask messages.Approval) string {
	switch decision {
	case messages.ApproveSession:
		return "session:" + ask.SessionKey
	case messages.ApproveAgent:
		return "agent:" + ask.AgentID
	case messages.ApproveGlobal:
		return "global"
	default:
		return ""
	}
}

// grantsIn selects a scope's grants. No key or name holds a newline.
func grantsIn(scope string) persistence.Range { return persistence.Range{Prefix: scope + "\n"} }

func (c *change) grant(ask messages.Approval, decision messages.Decide) error {
	grant := messages.Grant{
		GrantID: newID("grant_"), Scope: scopeOf(decision.Decision, ask), Tool: ask.Tool, Node: ask.Node,
		Prefix: strings.Fields(decision.Prefix), Action: clip(ask.Action, maxSummaryBytes), GrantedAtMs: c.nowMs,
	}
	byPrefix := len(grant.Prefix) > 0
	refuse := func(why string) error { return messages.Errorf(messages.CodeInvalidMessage, "%s", why) }
	switch {
	case grant.Scope == "" && (byPrefix || decision.AnyAction):
		return refuse("a grant needs a scope: approve for the session, the agent or globally")
	case grant.Scope == "":
		return nil
	case decision.AnyAction && (ask.Executes || byPrefix):
		return refuse("commands cannot be granted wholesale; grant a prefix, or set approval_mode in [runtime.tools]")
	case byPrefix && len(ask.Commands) == 0:
		return refuse("no prefix can cover this call, which is not a plain command, or names lemon; approve just the call")
	case byPrefix && !slices.ContainsFunc(ask.Commands, func(words []string) bool { return hasPrefix(words, grant.Prefix) }):
		return messages.Errorf(messages.CodeInvalidMessage, "no command of this call starts with %q; give its first words", decision.Prefix)
	case !byPrefix && !decision.AnyAction:
		grant.Digest = ask.Digest
	}
	grantsTable.Put(c.tx, grantsIn(grant.Scope).Prefix+grant.GrantID, grant)
	return nil
}

func granted(tx *persistence.Tx, ask messages.Approval, origin string) bool {
	decisions := []messages.Decision{messages.ApproveSession, messages.ApproveAgent, messages.ApproveGlobal}
	if hasOrigin(origin, peerOrigins) {
		decisions = decisions[:1] // what the owner allows their own runs is not thereby a peer's
	}
	var grants []messages.Grant
	for _, decision := range decisions {
		for _, grant := range grantsTable.Scan(tx, grantsIn(scopeOf(decision, ask))) {
			grants = append(grants, grant)
		}
	}
	return covers(grants, ask)
}

// covers reports whether grants approve a call. Prefixes do so only together:
// each of its commands needs one.
func covers(grants []messages.Grant, ask messages.Approval) bool {
	uncovered := slices.Clone(ask.Commands)
	for _, grant := range grants {
		switch {
		case grant.Tool != ask.Tool || grant.Node != ask.Node:
		case len(grant.Prefix) > 0:
			uncovered = slices.DeleteFunc(uncovered, func(words []string) bool { return hasPrefix(words, grant.Prefix) })
		case grant.Digest == "" && !ask.Executes, grant.Digest != "" && grant.Digest == ask.Digest:
			return true
		}
	}
	return len(ask.Commands) > 0 && len(uncovered) == 0
}

func hasPrefix(words, prefix []string) bool {
	return len(words) >= len(prefix) && slices.Equal(words[:len(prefix)], prefix)
}

// Grants lists what is approved in advance.
func (r *Runtime) Grants() ([]messages.Grant, error) {
	grants := []messages.Grant{}
	err := r.store.View(func(tx *persistence.Tx) error {
		for _, grant := range grantsTable.Scan(tx, persistence.Range{}) {
			grants = append(grants, grant)
		}
		return nil
	})
	return grants, storeError(err)
}

// Revoke deletes a grant.
func (r *Runtime) Revoke(grantID string) error {
	return storeError(r.store.Update(func(tx *persistence.Tx) error {
		for key := range grantsTable.Keys(tx, persistence.Range{}) {
			if strings.HasSuffix(key, "\n"+grantID) {
				grantsTable.Delete(tx, key)
				return nil
			}
		}
		return messages.Errorf(messages.CodeNotFound, "there is no grant %.60q; `lemon approvals grants` lists them", grantID)
	}))
}
