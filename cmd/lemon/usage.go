package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lemon/internal/suggest"
	"lemon/messages"
)

const usageTemplate = `Usage:
  {{.CommandPath}}{{if .HasAvailableSubCommands}} [COMMAND]{{else}}{{slice .Use (len .Name)}}{{end}} [flags]
{{- if .HasAvailableSubCommands}}

Commands:{{range .Commands}}{{if .IsAvailableCommand}}
  {{rpad .Name .NamePadding}}  {{.Short}}{{end}}{{end}}{{end}}
{{- if .HasExample}}

Examples:
{{.Example}}{{end}}

Flags:
{{.Flags.FlagUsagesWrapped 80 | trimTrailingWhitespaces}}
`

// group returns a command that only holds others. Its alias is its name in the
// other number.
func (a *app) group(name, alias, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: name, Aliases: strings.Fields(alias), Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return nil
			case strings.Contains(args[0], " ") && !cmd.HasParent():
				return usagef("unknown command %q; to send a prompt, use `lemon run %[1]q`", args[0])
			}
			hint := suggest.Hint(args[0], subcommands(cmd))
			if ours := inOurWords(args[0]); ours != "" && !cmd.HasParent() {
				hint = "did you mean `" + ours + "`?"
			}
			return usagef("unknown command %q for %s; %s", args[0], cmd.CommandPath(), hint)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.console.JSON {
				return usagef("%s needs a command: %s", cmd.CommandPath(), strings.Join(subcommands(cmd), ", "))
			}
			return cmd.Help()
		},
	}
	for _, command := range commands {
		if command.Args == nil {
			command.Args = argumentsOfUse
		}
	}
	group.AddCommand(commands...)
	return group
}

// inOurWords returns the command for a word that other programs have taught people to try.
func inOurWords(word string) string {
	switch word {
	case "chat":
		return "lemon tui"
	case "ask", "prompt":
		return "lemon run"
	case "init", "login", "onboard":
		return "lemon setup"
	case "start", "serve", "daemon", "gateway":
		return "lemon node start"
	case "stop":
		return "lemon node stop"
	}
	return ""
}

func subcommands(cmd *cobra.Command) []string {
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return names
}

// argumentsOfUse checks arguments against a Use line such as "ask ADDRESS [JSON]".
func argumentsOfUse(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	usage := strings.Join(append([]string{cmd.CommandPath()}, names...), " ")
	if len(args) > len(names) {
		return usagef("unexpected argument %q; usage: %s", args[len(names)], usage)
	}
	for i, name := range names {
		// An empty argument is most often a variable that was not set.
		if given := i < len(args); given && args[i] == "" || !given && !strings.HasPrefix(name, "[") {
			return usagef("%s is missing; usage: %s", strings.Trim(name, "[]"), usage)
		}
	}
	return nil
}

func flagError(cmd *cobra.Command, err error) error {
	hint := fmt.Sprintf("see `%s --help`", cmd.CommandPath())
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
			return cmd.Args(cmd, args)
		}
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if closest := suggest.Closest(unknown.GetSpecifiedName(), names); closest != "" {
			hint = "did you mean --" + closest + "?"
		}
	}
	return usagef("%v; %s", err, hint)
}

func usagef(format string, args ...any) error {
	return messages.Errorf(messages.CodeUsage, format, args...)
}

// optional returns an argument that may have been left out.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
