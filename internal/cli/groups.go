package cli

import "github.com/spf13/cobra"

// Each of these types holds the commands of one subject, and their helpers.
type (
	setupCommands    struct{ *App } // init, doctor and schema
	runCommands      struct{ *App } // run, demo and clean
	decisionCommands struct{ *App } // what a person tells a run
	viewCommands     struct{ *App } // what a run did, and what it would read
	reviewCommands   struct{ *App } // review and verify
	evalCommands     struct{ *App } // eval
	codeCommands     struct{ *App } // code
	memoryCommands   struct{ *App } // memory
	mcpCommands      struct{ *App } // mcp
)

// The help lists commands in the order in which addCommands adds them.
func init() { cobra.EnableCommandSorting = false }

// addCommands adds every command under its heading in the help, in the order of a user's needs.
func addCommands(root *cobra.Command, a *App) {
	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	setup := setupCommands{a}
	runs := runCommands{a}
	decisions := decisionCommands{a}
	views := viewCommands{a}
	reviews := reviewCommands{a}

	add("Get started", runs.demoCommand(), setup.initCommand(), setup.doctorCommand())
	add("Check a change", reviews.reviewCommand(), reviews.verifyCommand())
	add("Build a feature", runs.runCommand(), runs.backlogCommand(), views.statusCommand(), views.logCommand(), views.serveCommand(), views.reportCommand())
	add("Answer and steer a run",
		decisions.answerCommand(), decisions.approveCommand(), decisions.rejectCommand(), decisions.noteCommand(), decisions.stopCommand())
	add("See what agents are told",
		views.tasksCommand(), views.contextCommand(), views.rulesCommand(), codeCommands{a}.codeCommand(), memoryCommands{a}.memoryCommand())
	const other = "Maintain and integrate"
	add(other, runs.cleanCommand(), evalCommands{a}.evalCommand(), mcpCommands{a}.mcpCommand(), setup.schemaCommand())
	root.SetHelpCommandGroupID(other)
	root.SetCompletionCommandGroupID(other)
	root.AddCommand(runs.demoAgentCommand())
}
