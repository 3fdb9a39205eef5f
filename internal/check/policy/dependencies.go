package policy

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"aes/internal/git"
	"aes/internal/paths"
)

// dependencies compares what manifests and lock files say, not their text.
func (s *evaluation) dependencies() (m match) {
	var added, carried []string // by a manifest, and by a lock file alone
	onlyAdds := true
	for _, f := range s.Diff {
		if slices.ContainsFunc(names(f), paths.IsVendored) || f.Old.Mode == git.ModeSubmodule || f.New.Mode == git.ModeSubmodule {
			s.addEdit(&m, f)
			onlyAdds = false
			continue
		}
		before, okBefore := s.declared(f.Old)
		after, okAfter := s.declared(f.New)
		if !okBefore || !okAfter {
			s.addEdit(&m, f)
			onlyAdds = false
			continue
		}
		either := maps.Clone(before)
		maps.Copy(either, after)
		for _, name := range slices.Sorted(maps.Keys(either)) {
			old, was := before[name]
			now, is := after[name]
			fact := "changes "
			switch {
			case was && is && old.same(now), path.Ext(f.Path) == ".sum" && was != is:
				continue // go.mod decides what is used; a sum matters only when it is replaced
			case !is:
				fact = "removes "
				onlyAdds = false
			case was:
				onlyAdds = false
			case paths.NamedAsLockFile(f.Path) || slices.Contains(now, indirect):
				fact = "adds "
				carried = append(carried, name)
			default:
				fact = "adds "
				added = append(added, name)
				onlyAdds = onlyAdds && !now.fromOtherSource()
			}
			if !paths.NamedAsLockFile(f.Path) && is {
				name += now.version()
			}
			m.add(f.Path, fact+withoutAddress(name)+" in "+f.Path, name, fact, digest(now...))
		}
	}
	// What a person chose comes before what a tool resolved.
	slices.SortStableFunc(m.facts, func(a, b string) int { return lockRank(a) - lockRank(b) })
	if len(added) == 0 {
		added = carried
	}
	slices.Sort(added)
	if onlyAdds && len(added) > 0 && all(added, func(name string) bool { return asksForDependency(s.ApprovedSpec, name) }) {
		m.granted = "the approved spec names " + some(slices.Compact(added), ", ")
	}
	return m
}

func lockRank(fact string) int {
	_, file, _ := strings.Cut(fact, " in ")
	if paths.NamedAsLockFile(file) {
		return 1
	}
	return 0
}

// declared returns the dependencies that a file declares. It reports false for
// a manifest that it cannot read, any edit of which then counts.
func (s *evaluation) declared(e git.Entry) (deps, bool) {
	found := deps{}
	read := reader(e.Path)
	if read == nil || paths.IsFixture(e.Path) {
		return found, true
	}
	if e.Mode == git.ModeSymlink || s.size(e) > git.MaxFileSize {
		return found, false
	}
	content := s.text(e)
	ok := strings.TrimSpace(content) == "" || read(content, found)
	for name, specs := range found {
		slices.Sort(specs)
		found[name] = slices.Compact(specs)
	}
	return found, ok
}

// deps maps each dependency's name to its versions, sources and hashes.
type deps map[string]specs

// specs are a dependency's versions, sources and hashes, sorted.
type specs []string

// indirect marks a dependency that a manifest lists only because another needs it.
const indirect = "// indirect"

func (d deps) add(name, spec string) { d[name] = append(d[name], spec) }

func (s specs) direct() specs {
	return slices.DeleteFunc(slices.Clone(s), func(spec string) bool { return spec == indirect })
}

func (s specs) same(other specs) bool { return slices.Equal(s.direct(), other.direct()) }

// fromOtherSource reports whether the name stands for code from another place than the registry.
func (s specs) fromOtherSource() bool {
	return slices.ContainsFunc(s.direct(), func(spec string) bool {
		return strings.Contains(spec, "/") || strings.Contains(spec, "npm:") || strings.Contains(spec, `"package"`) || strings.Contains(spec, `"registry"`)
	})
}

// version returns the one short version, after a space. An address may hold a password, so it is never shown.
func (s specs) version() string {
	s = s.direct()
	if len(s) != 1 || s[0] == "" || len(s[0]) > 30 || strings.ContainsAny(s[0], "/{") {
		return ""
	}
	return " " + strings.Trim(s[0], `"`)
}

func withoutAddress(name string) string {
	if before, _, ok := strings.Cut(name, "://"); ok {
		return before + "://…"
	}
	return name
}

// asksForDependency reports whether a sentence of a document names a package as a dependency, and no such
// sentence is negative. In doubt it returns false, so that a person is asked.
func asksForDependency(document, name string) bool {
	spelling := regexp.QuoteMeta(name)
	i := strings.LastIndex(name, "/v")
	if i > 0 && strings.Trim(name[i+2:], "0123456789") == "" {
		spelling += "|" + regexp.QuoteMeta(name[:i]) // Go's major version
	}
	// Only ASCII continues a word, since Japanese puts no space around one.
	word, err := regexp.Compile(`(?i)(?:^|[^\w@/.-])(` + spelling + `)(?:$|[^\w/.-]|\.(?:$|\W))`)
	if err != nil {
		return false
	}
	p := wording()
	named := false
	for _, sentence := range p.end.Split(document, -1) {
		for _, at := range word.FindAllStringSubmatchIndex(sentence, -1) {
			// A name such as "requests" or "click" is also an ordinary word.
			if !strings.ContainsAny(name, "/:@") && !p.before.MatchString(sentence[:at[2]]) && !p.after.MatchString(sentence[at[3]:]) {
				continue
			}
			if p.negative.MatchString(sentence) {
				return false
			}
			named = true
		}
	}
	return named
}

var wording = sync.OnceValue(func() (p struct{ end, before, after, negative *regexp.Regexp }) {
	const kind = `(?:librar(?:y|ies)|packages?|crates?|modules?|gems?|frameworks?|dependenc(?:y|ies))`
	p.end = regexp.MustCompile(`[.!?]\s|[。！？；]|\n\s*(?:\n|[-*+#|]|\d+[.)])`)
	p.before = regexp.MustCompile(`(?i)(?:\x60|(?:使用|引入|依赖|依賴) ?|\b(?:uses?|using|adds?|install|depends? on|` + kind + `)[\s:*]+)$`)
	p.after = regexp.MustCompile(`(?i)^[\s*]*(?:` + kind + `\b|[=>~]=|v?\d+\.\d|を(?:使|利用|用い|採用|導入|追加)|ライブラリ|パッケージ|クレート|[库庫包]|[을를] ?(?:사용|추가)|라이브러리|패키지)`)
	p.negative = regexp.MustCompile(`(?i)\b(?:not?|never|without|avoid\w*|instead of|rather than|forbid\w*|rejected)\b|n['’]t\b|ない|ません|[わせい]ず|禁止|不可|不要|不採用|避け|不[使得能应應用再]|[勿别別]|[无無]需|避免|않|말[고아것 ]|마[라세십]|금지|없이|대신`)
	return p
})
