package tool

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"unicode/utf16"
	"unicode/utf8"

	"aes/internal/git"
	"aes/internal/secret"
	"aes/internal/text"
)

const (
	readLines = 2000
	maxLine   = 2000
	bom       = "\ufeff"
	lineCut   = "more bytes of this line were cut]"
)

// resolve returns the permitted path in the workspace that a name leads to.
func (r *Registry) resolve(name string, write bool) (string, error) {
	rel, err := r.env.Permits.Resolve(r.env.Dir, name, write)
	if err != nil {
		return "", refused(err)
	}
	return rel, nil
}

// load returns a regular file's bytes. Opening does not wait for a FIFO's writer.
func (r *Registry) load(name string) ([]byte, error) {
	f, err := r.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w. Find it with list or search", name, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, invalid("%s is a folder. Name a file in it; list shows them", name)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file, so the file tools leave it alone", name)
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is over the file tools' limit of %d MB. If you have the shell, use head, tail or grep", name, maxFile>>20)
	}
	return io.ReadAll(io.LimitReader(f, maxFile))
}

// asText returns a file as text with LF line ends, unless it is binary.
func asText(data []byte) (string, bool) {
	s, err := text.Decode(data)
	if err != nil { // a legacy encoding, whose ASCII is still of use
		s = strings.ToValidUTF8(strings.ReplaceAll(string(data), "\r\n", "\n"), "\ufffd")
	}
	return s, !strings.Contains(s, "\x00")
}

func shorten(line string, limit int) string {
	if len(line) <= limit {
		return line
	}
	return fmt.Sprintf("%s [%d %s", strings.ToValidUTF8(line[:limit], ""), len(line)-limit, lineCut)
}

type readInput struct {
	Path  string `json:"path" jsonschema:"relative to the workspace"`
	Start uint32 `json:"start_line,omitempty" jsonschema:"the first line to show, from 1"`
	End   uint32 `json:"end_line,omitempty" jsonschema:"the last line to show"`
}

func (r *Registry) read(_ context.Context, in readInput) (string, error) {
	name, err := r.resolve(in.Path, false)
	if err != nil {
		return "", err
	}
	data, err := r.load(name)
	if err != nil {
		return "", err
	}
	content, ok := asText(data)
	if !ok {
		return "", fmt.Errorf("%s is a binary file of %d bytes, and cannot be shown", name, len(data))
	} else if content == "" {
		return "(the file is empty)", nil
	}
	// The whole file is redacted, since a range may hold a key without its first line.
	lines := strings.Split(strings.TrimSuffix(secret.Redact(content), "\n"), "\n")
	start := max(int(in.Start), 1)
	end := len(lines)
	if in.End > 0 {
		end = min(end, int(in.End))
	}
	if start > end {
		return "", invalid("that range is empty: %s has %s. Give a start_line within it, and no end_line before that", name, text.Count(len(lines), "line"))
	}
	var out strings.Builder
	for n := start; n <= end; n++ {
		if n-start == readLines || out.Len() > maxOutput {
			fmt.Fprintf(&out, "[Lines %d to %d were cut. Read on with start_line %d.]\n", n, end, n)
			break
		}
		fmt.Fprintf(&out, "%d\t%s\n", n, shorten(lines[n-1], maxLine))
	}
	return out.String(), nil
}

type writeInput struct {
	Path    string `json:"path" jsonschema:"relative to the workspace"`
	Content string `json:"content" jsonschema:"the whole file"`
}

func (r *Registry) write(_ context.Context, in writeInput) (string, error) {
	return r.rewriteFile(in.Path, true, func(old string) (string, error) {
		// What read shows in place of the real text must not be saved over it.
		for _, mark := range []string{"[redacted: ", lineCut} {
			if old != "" && strings.Contains(in.Content, mark) && !strings.Contains(old, mark) {
				return "", invalid("the content has the mark %q, which would replace the real value. Use edit on the lines around it", mark)
			}
		}
		if !utf8.ValidString(old) && strings.Contains(in.Content, "\ufffd") {
			return "", invalid("the file is not UTF-8, and this would destroy the characters that read could not show. Use edit on the lines around them")
		}
		content := in.Content
		if 2*strings.Count(old, "\r\n") > strings.Count(old, "\n") {
			content = crlf(content)
		}
		if strings.HasPrefix(old, bom) {
			content = bom + strings.TrimPrefix(content, bom)
		}
		return content, nil
	})
}

type editInput struct {
	Path string `json:"path" jsonschema:"relative to the workspace"`
	Old  string `json:"old" jsonschema:"the exact text to replace, without line numbers"`
	New  string `json:"new" jsonschema:"what takes its place"`
	All  bool   `json:"all,omitempty" jsonschema:"replace every occurrence"`
}

func (r *Registry) edit(_ context.Context, in editInput) (string, error) {
	if in.Old == "" || in.Old == in.New {
		return "", invalid("old must be text that is in the file, and differ from new. To create a file, use write")
	}
	return r.rewriteFile(in.Path, false, func(content string) (string, error) {
		old := in.Old
		replacement := in.New
		if strings.Contains(old, "\n") && strings.Contains(content, crlf(old)) ||
			!strings.Contains(old, "\n") && 2*strings.Count(content, "\r\n") > strings.Count(content, "\n") {
			old = crlf(old)
			replacement = crlf(replacement)
		}
		first := strings.Index(content, old)
		switch {
		case first < 0:
			return "", invalid("old is not in the file. Read it again and copy the text exactly, with its white space and without line numbers or redacted parts")
		case !in.All && first != strings.LastIndex(content, old):
			return "", invalid("old occurs more than once, first on line %d. Add the lines around it, or set all", 1+strings.Count(content[:first], "\n"))
		case len(content)+strings.Count(content, old)*(len(replacement)-len(old)) > maxFile:
			return "", invalid("the file would grow past %d MB. Replace less", maxFile>>20)
		}
		return strings.ReplaceAll(content, old, replacement), nil
	})
}

func crlf(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\n", "\r\n")
}

// rewriteFile replaces a file's text with what rewrite makes of it. A UTF-16 file stays one.
func (r *Registry) rewriteFile(name string, create bool, rewrite func(string) (string, error)) (string, error) {
	r.editing.Lock()
	defer r.editing.Unlock()
	name, err := r.resolve(name, true)
	if err != nil {
		return "", err
	}
	data, err := r.load(name)
	if err != nil && (!create || !errors.Is(err, fs.ErrNotExist)) {
		return "", err
	}
	old := string(data)
	order := text.UTF16Order(data)
	if order != nil {
		units := make([]uint16, len(data)/2)
		_ = binary.Read(bytes.NewReader(data), order, units) // data is long enough
		old = string(utf16.Decode(units))
	}
	content, err := rewrite(old)
	if err != nil {
		return "", err
	}
	_, decodeErr := text.Decode(data)
	if decodeErr != nil && !create && len(strings.Map(beyondASCII, content)) > len(strings.Map(beyondASCII, old)) {
		return "", fmt.Errorf("%s is not UTF-8, so only ASCII can be added to it. Convert it first, if the task allows", name)
	}
	data = []byte(content)
	if order != nil {
		data = must(binary.Append(nil, order, utf16.Encode([]rune(content))))
	}
	if err := r.store(name, data); err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %s (%s).", name, text.Count(len(data), "byte")), nil
}

func beyondASCII(r rune) rune {
	if r < 0x80 {
		return -1
	}
	return r
}

// store replaces a file in one step, keeping its mode. That also leaves alone
// its other hard links, as in a package manager's cache.
func (r *Registry) store(name string, data []byte) error {
	if err := r.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	temp := path.Join(path.Dir(name), "."+rand.Text()+git.TempSuffix)
	err := r.root.WriteFile(temp, data, 0o666)
	info, statErr := r.root.Stat(name)
	if err == nil && statErr == nil {
		err = r.root.Chmod(temp, info.Mode().Perm())
	}
	if err == nil {
		err = r.root.Rename(temp, name)
	}
	if err != nil {
		_ = r.root.Remove(temp)
	}
	return err
}
