package messages

// The statuses of a [Node].
const (
	Online  = "online"
	Offline = "offline"
)

// Node is a member of the cluster, as this node sees it.
type Node struct {
	Name string `json:"name"`
	// Status is Online while the node answers over a link, and so would take a
	// run from one that it allows.
	Status string `json:"status"`
	// Problem is why a node is offline, if that is known.
	Problem string `json:"problem,omitempty"`
	Self    bool   `json:"self,omitempty"`
	// Authority marks the first node, which alone invites and removes.
	Authority bool   `json:"authority,omitempty"`
	Address   string `json:"address"`
	Version   string `json:"version"`
	// LastSeenMs is zero for a node that this one has never heard from.
	LastSeenMs  int64   `json:"lastSeenMs"`
	Running     int     `json:"running"`
	RoundTripMs float64 `json:"roundTripMs"`
	// MayRunThere says whether this node may run work on that one, as last heard,
	// and MayRunHere the reverse.
	MayRunThere bool `json:"mayRunThere"`
	MayRunHere  bool `json:"mayRunHere"`
}

// Invite lets one machine join, once, under one name.
type Invite struct {
	Name string `json:"name"`
	// Code is a secret until it is used.
	Code        string `json:"code"`
	Address     string `json:"address"`
	ExpiresAtMs int64  `json:"expiresAtMs"`
}

// Workspace is where a run worked for another node.
type Workspace struct {
	Node  string `json:"node"`
	Dir   string `json:"dir"`
	Model string `json:"model"`
	// Branch and Commit are those at the start, if Dir is in a git repository.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`

	// The rest is set when the run has ended. EndCommit is set if it differs.
	EndCommit string `json:"endCommit,omitempty"`
	// Changed lists the files under Dir that changed during the run, by anyone's
	// hand, less those that git ignores.
	Changed []Change `json:"changed"`
	// Incomplete marks a list that was cut, or a directory too large to compare.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Change is what happened to one file.
type Change struct {
	Path string `json:"path"`
	// Kind is "added", "modified" or "deleted".
	Kind string `json:"kind"`
}

// Fate is how a delegated run ended on its node.
type Fate struct {
	Status         Status     `json:"status"`
	Answer         string     `json:"answer"`
	Error          *Error     `json:"error,omitempty"`
	UncertainCalls []Call     `json:"uncertainCalls"`
	Workspace      *Workspace `json:"workspace,omitempty"`
	LearntAtMs     int64      `json:"learntAtMs"`
}
