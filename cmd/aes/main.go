// Command aes takes an idea to a checked, reviewed pull request.
package main

import (
	"os"

	"aes/internal/cli"
)

func main() {
	app := cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	os.Exit(app.Main(os.Args[1:]))
}
