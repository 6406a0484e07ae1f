package tools

import "encoding/json"

// Env is where a call takes place.
type Env struct {
	// Cwd is the absolute directory that relative paths start from.
	Cwd string
	// Home is Lemon's own folder. File tools refuse its token, keys,
	// configuration and store.
	Home string
	// State is the last [Result.State] of this tool in this session.
	State json.RawMessage
	// Shell runs the session's commands.
	Shell *Shell
	// Nodes is set if the run is offered the tools of [OnCluster].
	Nodes Nodes
	Caller
}

// Caller is the run that makes a call.
type Caller struct {
	RunID, SessionKey, AgentID string
	// Workspace is the folder of the profile's own files. It may not exist yet.
	Workspace string
	// Main is false for a run that is done for another run or node, which is not
	// shown, and cannot change, what the assistant knows of its owner.
	Main bool
}
