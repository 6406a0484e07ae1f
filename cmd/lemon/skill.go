package main

import (
	"github.com/spf13/cobra"
)

func (a *app) skillCommand() *cobra.Command {
	return a.group("skill", "skills", "List, install and write skills", append(a.skillCommands(), a.skillAuthoring()...)...)
}

// skillCommands lists what `lemon skill` can do, in the order of its help.
func (a *app) skillCommands() []*cobra.Command {
	return []*cobra.Command{
		a.skillList(), a.skillBrowse(), a.skillInspect(),
		a.skillSearch(),
		a.skillDiscover(),
		a.skillInstall(),
		a.skillUpdate(),
		a.skillRemove(),
		a.skillCheck(),
		a.skillLint(),
	}
}
