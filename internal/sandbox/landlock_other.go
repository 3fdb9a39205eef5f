//go:build !linux

package sandbox

import "errors"

func probeLandlock() error { return errors.New("only Linux has Landlock") }

// landlockArgv names no program, so nothing runs unconfined.
func landlockArgv(plan, []string) []string { return nil }
