package spec

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"aes/internal/text"
)

const (
	// maxName leaves room for suffixes within the 255 bytes that file systems allow.
	maxName = 200
	maxSlug = 40 // Runes.
)

var (
	specPath = text.LazyPattern(`^(?:\./)?(?:\.?[\w-]+/){0,4}?(?:specs|changes)/([^/.][^/]*(?:/[^/.][^/]*)*?)(?:/(?:[\w-]+\.md|spec\.json)?)?$`)
	// reserved matches the device names that Windows refuses as folders.
	reserved = text.LazyPattern(`(?i)^(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³])(?:\.|$)`)
)

// Folder returns the path below specs/ or changes/ that an argument names, or "".
func Folder(arg string) string {
	m := specPath().FindStringSubmatch(strings.ReplaceAll(strings.TrimSpace(arg), `\`, "/"))
	if m == nil {
		return ""
	}
	// In OpenSpec, specs/ is also a folder of each change.
	folder, _, _ := strings.Cut(m[1], "/specs/")
	return folder
}

// Name turns a user's spec argument into a name that is valid as a folder on
// every system and in the branch aes/<name>. A valid name stays as it is, and a
// spec's folder gives its path below specs/, with "+" for each slash. A title becomes a slug
// with a digest of the title, so different titles get different names. Any other path is an error.
func Name(arg string) (string, error) {
	name := strings.ReplaceAll(strings.TrimSpace(arg), `\`, "/")
	folder := Folder(name)
	if folder != "" {
		name = strings.ReplaceAll(folder, "/", "+")
	}
	switch {
	case name == "":
		return "", errors.New("the spec name is empty: give one such as cancel-booking")
	case strings.Contains(name, "/") || strings.Trim(name, ".") == "":
		return "", fmt.Errorf("the spec name %q is a path: give a plain name such as cancel-booking, or a spec's folder", text.Line(arg, 80))
	case validName(name):
		return name, nil
	}
	words := strings.FieldsFunc(strings.ToLower(toHalfWidth(name)), func(r rune) bool { return !wordRune(r) })
	slug := []rune(strings.Join(words, "-"))
	if len(slug) == 0 {
		slug = []rune("spec")
	}
	return strings.TrimRight(string(slug[:min(len(slug), maxSlug)]), "-") + "-" + digest(name), nil
}

func validName(name string) bool {
	return len(name) <= maxName && utf8.ValidString(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return !wordRune(r) && !strings.ContainsRune("-_.+・", r) }) &&
		name[0] != '-' && name[0] != '.' && !strings.Contains(name, "..") &&
		!strings.HasSuffix(name, ".") && !strings.HasSuffix(strings.ToLower(name), ".lock") && !reserved().MatchString(name)
}

func wordRune(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
