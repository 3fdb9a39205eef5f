package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// visible lists a command and all under it that help shows.
func visible(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			all = append(all, visible(sub)...)
		}
	}
	return all
}

func commandReference(root *cobra.Command) string {
	var b strings.Builder
	b.WriteString("\n| Command | Job |\n| --- | --- |\n")
	for _, cmd := range visible(root)[1:] {
		if cmd.Parent() == root {
			fmt.Fprintf(&b, "| [`aes %s`](#aes-%[1]s) | %s |\n", cmd.Name(), cell(escape(cmd.Short)))
		}
	}
	for _, cmd := range visible(root)[1:] {
		about := strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+"."))
		fmt.Fprintf(&b, "\n## %s\n\n%s\n\n```text\n%s\n", cmd.CommandPath(), escape(about), cmd.UseLine())
		flags := cmd.LocalFlags().FlagUsages() + cmd.InheritedFlags().FlagUsages()
		if flags != "" {
			b.WriteString("\n" + flags)
		}
		b.WriteString("```\n")
		if cmd.HasExample() {
			fmt.Fprintf(&b, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
		}
	}
	return b.String()
}

// escape keeps a placeholder such as <spec>, outside code spans, from being read as a tag.
func escape(help string) string {
	parts := strings.Split(help, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], "<", `\<`)
	}
	return strings.Join(parts, "`")
}

func cell(s string) string { return strings.ReplaceAll(s, "|", `\|`) }
