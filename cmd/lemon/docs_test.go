package main

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lemon/internal/doctest"
	"lemon/internal/terminal"
	"lemon/messages"
)

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	a := &app{console: terminal.New(io.Discard, io.Discard, nil)}
	var page strings.Builder
	for _, cmd := range a.root().Commands() {
		describeCommand(&page, cmd)
	}
	doctest.Section(t, "../../docs/commands.md", "commands", page.String())
}

func describeCommand(page *strings.Builder, cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		describeCommand(page, sub)
	}
	if cmd.HasSubCommands() {
		return
	}
	about := cmd.Long
	if about == "" {
		about = cmd.Short + "."
	}
	fmt.Fprintf(page, "### `%s %s`\n\n%s\n\n", cmd.Parent().CommandPath(), cmd.Use, about)
	if flags := cmd.LocalNonPersistentFlags(); flags.HasFlags() {
		page.WriteString("| Flag | Meaning |\n|---|---|\n")
		flags.VisitAll(func(flag *pflag.Flag) { page.WriteString(describeFlag(flag)) })
		page.WriteString("\n")
	}
	if cmd.HasExample() {
		fmt.Fprintf(page, "```sh%s\n```\n\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	}
}

func describeFlag(flag *pflag.Flag) string {
	value, meaning := pflag.UnquoteUsage(flag)
	spelling := strings.TrimSpace("--" + flag.Name + " " + value)
	if flag.Shorthand != "" {
		spelling = "-" + flag.Shorthand + ", " + spelling
	}
	if flag.DefValue != "" && flag.DefValue != "false" {
		meaning += " (default: " + flag.DefValue + ")"
	}
	return fmt.Sprintf("| `%s` | %s |\n", spelling, meaning)
}

func TestTheMessageReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	for _, message := range messages.Catalog() {
		fmt.Fprintf(&page, "### %s\n\n%s Taken by: `%s`.\n\n", message.Name, message.Doc, strings.Join(message.To, "`, `"))
		if len(message.Fields) > 0 {
			page.WriteString("| Field | Type | Meaning |\n|---|---|---|\n")
			for _, field := range message.Fields {
				fmt.Fprintf(&page, "| `%s` | %s | %s |\n", field.Name, field.Type, field.Doc)
			}
			page.WriteString("\n")
		}
	}
	doctest.Section(t, "../../docs/messages.md", "messages", page.String())
}
