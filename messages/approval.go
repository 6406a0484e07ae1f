package messages

// Approval is a tool call that waits for a person's answer.
type Approval struct {
	ApprovalID string `json:"approvalId"`
	RunID      string `json:"runId"`
	SessionKey string `json:"sessionKey"`
	AgentID    string `json:"agentId"`
	CallID     string `json:"callId"`
	Tool       string `json:"tool"`
	// Action is the command, or the path.
	Action string `json:"action"`
	// Preview shows what Action leaves out, such as the diff of an edit.
	Preview string `json:"preview,omitempty"`
	Cwd     string `json:"cwd"`
	// Node is where the call would be made, if that is another node.
	Node string `json:"node,omitempty"`
	// Executes marks a call that can do anything that the user can.
	Executes bool `json:"executes,omitempty"`
	// Commands has the words of each program that the call starts, if it does
	// nothing else. Only such a call can be covered by prefixes.
	Commands [][]string `json:"commands,omitempty"`
	// Digest identifies the exact call: tool, directory, arguments and preview.
	Digest string `json:"digest"`

	RequestedAtMs int64 `json:"requestedAtMs"`
	ExpiresAtMs   int64 `json:"expiresAtMs"`
}

// Decision answers an [Approval].
type Decision string

// The decisions. Those for a session, a profile or everything also store a [Grant].
const (
	ApproveOnce    Decision = "approve_once"
	ApproveSession Decision = "approve_session"
	ApproveAgent   Decision = "approve_agent"
	ApproveGlobal  Decision = "approve_global"
	Deny           Decision = "deny"
)

// Decisions lists every [Decision].
func Decisions() []Decision {
	return []Decision{ApproveOnce, ApproveSession, ApproveAgent, ApproveGlobal, Deny}
}

// Decide answers an approval. The first answer wins.
type Decide struct {
	ApprovalID string   `json:"approvalId,omitempty" doc:"The approval. Default: the one that the addressed run waits for."`
	Decision   Decision `json:"decision" doc:"approve_once, approve_session, approve_agent, approve_global or deny. Required."`
	Prefix     string   `json:"prefix,omitempty" doc:"Grant every command that starts with these words, and not just this call."`
	AnyAction  bool     `json:"anyAction,omitempty" doc:"Grant every call of this tool. Refused for a tool that runs commands."`
	Reason     string   `json:"reason,omitempty" doc:"With deny: what the model is told."`
}

// Grant approves calls in advance: the exact one with Digest, the commands that
// start with Prefix or, with neither, every call of Tool.
type Grant struct {
	GrantID string `json:"grantId"`
	// Scope is "global", "agent:" and a profile, or "session:" and a key.
	Scope  string   `json:"scope"`
	Tool   string   `json:"tool"`
	Digest string   `json:"digest,omitempty"`
	Prefix []string `json:"prefix,omitempty"`
	// Node is the other node whose calls are granted. Otherwise they are this one's.
	Node string `json:"node,omitempty"`
	// Action is that of the approval that the grant came from.
	Action      string `json:"action"`
	GrantedAtMs int64  `json:"grantedAtMs"`
}
