package tools

// Shell runs the commands of one session and owns its background processes.
type Shell struct{}
