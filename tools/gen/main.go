// Command gen writes what is derived from the code. Run it at the repository's root.
//
//	go run ./tools/gen       docs/commands.md and the keys in docs/configuration.md
//	go run ./tools/gen DIR   man pages and completions for a package, in DIR
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra/doc"

	"aes/internal/cli"
)

// marker ends the hand-written part of a page.
const marker = "<!-- Generated from here on by `go run ./tools/gen`. Edit the code instead. -->\n"

func main() {
	var err error
	if len(os.Args) > 1 {
		err = writeExtras(os.Args[1])
	} else {
		err = writePages()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

// pages returns the reference pages as they should be, by path.
func pages(repo fs.FS) (map[string]string, error) {
	keys, err := keyReference(repo)
	if err != nil {
		return nil, err
	}
	all := map[string]string{
		"docs/commands.md":      commandReference(new(cli.App).Command()),
		"docs/configuration.md": keys,
	}
	for name, generated := range all {
		page, err := fs.ReadFile(repo, name)
		if err != nil {
			return nil, fmt.Errorf("%w; run this at the repository's root", err)
		}
		prose, _, ok := strings.Cut(string(page), marker)
		if !ok {
			return nil, fmt.Errorf("%s lacks the line %s", name, marker)
		}
		all[name] = prose + marker + generated
	}
	return all, nil
}

func writePages() error {
	all, err := pages(os.DirFS("."))
	for name, page := range all {
		err = errors.Join(err, os.WriteFile(name, []byte(page), 0o644))
	}
	return err
}

func writeExtras(dir string) error {
	man := filepath.Join(dir, "man")
	completions := filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root := new(cli.App).Command()
	root.DisableAutoGenTag = true
	// Man pages pass through Markdown, which would drop <spec> as a tag.
	plain := strings.NewReplacer("<", `\<`, ">", `\>`)
	for _, cmd := range visible(root) {
		cmd.Use = plain.Replace(cmd.Use)
		cmd.Short = plain.Replace(cmd.Short)
		cmd.Long = plain.Replace(cmd.Long)
	}
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Source: "aes", Manual: "aes manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "aes.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_aes")),
		root.GenFishCompletionFile(filepath.Join(completions, "aes.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "aes.ps1")),
	)
}
