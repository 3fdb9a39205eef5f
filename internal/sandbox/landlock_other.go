//go:build !linux

package sandbox

import "errors"

func hasLandlock() error { return errors.New("only Linux has Landlock") }

// landlockArgv names no program, so nothing runs unconfined.
func landlockArgv(view, string, []string) []string { return nil }

func confine([]string) error { return hasLandlock() }
