package main

import (
	"github.com/spf13/cobra"
)

func (a *app) skillCommand() *cobra.Command {
	return a.group("skill", "skills", "List, install and write skills", a.skillCommands()...)
}

// skillCommands lists what `lemon skill` can do, in the order of its help.
func (a *app) skillCommands() []*cobra.Command {
	return []*cobra.Command{}
}
