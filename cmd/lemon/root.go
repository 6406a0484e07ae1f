package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
)

// commands lists what `lemon` can do, in the order of its help.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.setupCommand(),
		a.tuiCommand(),
		a.runCommand(),
		a.webCommand(),
		a.resumeCommand(),
		a.runsCommand(),
		a.sessionsCommand(),
		a.approvalsCommand(),
		a.tasksCommand(),
		a.cronCommand(),
		a.remindCommand(),
		a.remindersCommand(),
		a.heartbeatCommand(),
		a.goalCommand(),
		a.kanbanCommand(),
		a.checkpointCommand(),
		a.usageCommand(),
		a.modelsCommand(),
		a.providersCommand(),
		a.policyCommand(),
		a.profileCommand(),
		a.memoryCommand(),
		a.skillCommand(),
		a.learnCommand(),
		a.blueprintsCommand(),
		a.mcpCommand(),
		a.channelsCommand(),
		a.sendCommand(),
		a.xmtpCommand(),
		a.peersCommand(),
		a.nodeCommand(),
		a.statusCommand(),
		a.serviceCommand(),
		a.logsCommand(),
		a.actorCommand(),
		a.simCommand(),
		a.configCommand(),
		a.secretsCommand(),
		a.tokenCommand(),
		a.backupCommand(),
		a.importCommand(),
		a.doctorCommand(),
		a.evalCommand(),
		a.demoCommand(),
		a.versionCommand(),
		a.completionsCommand(),
	}
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	return a.rootOf(a.commands()...)
}

func (a *app) rootOf(commands ...*cobra.Command) *cobra.Command {
	root := a.group("lemon", "", "A self-hosted AI assistant that loses nothing when it is killed", commands...)
	root.Example = `  lemon setup
  lemon
  lemon run "what is in this directory?"
  lemon node start
  lemon actor tree --watch`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.SetFlagErrorFunc(flagError)
	root.SetUsageTemplate(usageTemplate)
	root.PersistentFlags().BoolVar(&a.console.JSON, "json", false, "print the result as JSON")
	root.PersistentFlags().BoolP("help", "h", false, "show this help")

	a.chatByDefault(root)
	showVersion, showHelp := root.Flags().Bool("version", false, "print the version"), root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *showVersion {
			return a.printVersion(cmd, args)
		}
		return showHelp(cmd, args)
	}
	return root
}

// execute runs the command that args name, and returns its exit code.
func (a *app) execute(ctx context.Context, args []string) int {
	var root *cobra.Command
	switch { // building every command would add a twentieth to a prompt
	case len(args) > 0 && args[0] == "run":
		root = a.rootOf(a.runCommand())
	case len(args) > 0 && args[0] == "node":
		root = a.rootOf(a.nodeCommand())
	default:
		root = a.root()
	}
	root.SetArgs(args)
	// Parsing stops at a bad flag, whose error must be JSON all the same.
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	a.console.JSON = slices.Contains(args, "--json")

	code := a.report(ctx, root.ExecuteContext(ctx))
	// Only now, as a temporary node stays for as long as other commands need it.
	if a.link != nil {
		if a.link.Lingers() {
			endOutput()
		}
		// One Ctrl-C is for this command's work, and not for theirs.
		if err := a.link.Close(context.WithoutCancel(ctx)); err != nil && ctx.Err() == nil {
			a.console.Warn(err.Error())
		}
	}
	a.console.Close()
	return code
}

// endOutput gives a reader its end of file, which it may need before it lets
// another command finish.
func endOutput() {
	if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		_ = unix.Dup2(int(null.Fd()), unix.Stdout)
		_ = null.Close()
	}
}
