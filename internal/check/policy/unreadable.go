package policy

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

// unreadableCode matches the files that no reviewer can read and that may be run:
// programs, and source that is binary, encrypted, too large or kept in Git LFS.
// Pictures and other data pass.
func (s *evaluation) unreadableCode() (m match) {
	for _, f := range s.Diff {
		if f.New.ID == "" || f.New.Mode == git.ModeSubmodule || f.New.ID == f.Old.ID && mayRun(f.Old) || paths.IsLockFile(f.Path) {
			continue
		}
		if !f.Binary && s.size(f.New) > maxPointer {
			continue
		}
		content := s.blob(f.New)
		unread := f.Binary || bytes.HasPrefix(content, []byte("version https://git-lfs"))
		if unread && (mayRun(f.New) || hidesCode(content)) {
			m.add(f.Path, "no reviewer can read "+f.Path, f.New.Mode, f.New.ID)
		}
	}
	return m
}

// maxPointer is the largest size of a Git LFS pointer.
const maxPointer = 1024

// mayRun reports whether a file's mode or name is that of code.
func mayRun(e git.Entry) bool {
	return e.Mode == git.ModeExecutable || paths.IsSource(e.Path) || text.OneOf(strings.ToLower(path.Ext(e.Path)),
		".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd", ".pl", ".lua", ".h", ".hpp", ".scala", ".groovy", ".gradle", ".ex", ".exs", ".dart", ".sql", ".html", ".yml", ".yaml", ".toml", ".mk"+
			".exe .dll .so .dylib .a .o .node .wasm .jar .war .aar .class .pyc .pyd .whl .egg .gem .phar .pkl .pickle")
}

// hidesCode reports whether content starts as a program does, or is encrypted by git-crypt.
func hidesCode(content []byte) bool {
	return slices.ContainsFunc([]string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00", "\x00asm", "\x00GITCRYPT"}, func(magic string) bool {
		return bytes.HasPrefix(content, []byte(magic))
	})
}
