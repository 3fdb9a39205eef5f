package proc

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// shimCommand matches the last line of a .cmd shim that npm wrote. It gives
// the interpreter's arguments, if there is an interpreter, and the target.
var shimCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\n|& "%_prog%"([^"%\n]*))"%dp0%\\([^"%\n]+)" +%\*\s*$`)
})

// shimInterpreter matches the line of such a shim that names the interpreter on PATH.
var shimInterpreter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`SET "_prog=([\w.-]+)"`) })

// shimTarget returns the command that one of npm's .cmd shims would start, or nil for any other
// file. Windows runs a shim through cmd.exe, which misreads quoted arguments and cuts long ones.
func shimTarget(file string) []string {
	if !strings.EqualFold(filepath.Ext(file), ".cmd") {
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil
	}
	script := string(data)
	command := shimCommand().FindStringSubmatch(script)
	// A shim with @SET lines gives its target variables, which would be lost.
	if command == nil || !strings.Contains(script, "CALL :find_dp0") || strings.Contains(script, "@SET ") {
		return nil
	}
	dir := filepath.Dir(file)
	target := filepath.Join(dir, strings.ReplaceAll(command[2], `\`, "/"))
	if command[1] == "" {
		if !strings.EqualFold(filepath.Ext(target), ".exe") {
			return nil
		}
		return []string{target}
	}
	named := shimInterpreter().FindStringSubmatch(script)
	if named == nil {
		return nil
	}
	interpreter := filepath.Join(dir, named[1]+".exe")
	if _, err := os.Stat(interpreter); err != nil {
		interpreter = named[1]
	}
	argv := append([]string{interpreter}, strings.Fields(command[1])...)
	return append(argv, target)
}
