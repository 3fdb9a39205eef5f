// Command aes-fleet runs specs on many machines, with Temporal to hand out the work.
package main

import (
	"os"

	"aes/internal/cli"
	"aes/internal/fleet/fleetcli"
)

func main() {
	aes := cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	// Agents are told to start this very program for their query tools.
	if len(os.Args) > 1 && os.Args[1] == "mcp" {
		os.Exit(aes.Main(os.Args[1:]))
	}
	app := fleetcli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Version: aes.Command().Version}
	os.Exit(app.Main(os.Args[1:]))
}
