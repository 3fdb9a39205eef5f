package sandbox

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"aes/internal/proc"
	"aes/internal/text"
)

// maxSeed is the most entries that are made for one cache. Each takes a block of the disk.
const maxSeed = 40_000

// cacheAction says how an entry of the user's cache appears in aes's cache.
type cacheAction int

const (
	skipped cacheAction = iota
	linked              // its tool never changes it, or replaces it whole
	copied              // its tool changes it in place
	entered             // a folder whose entries are treated one by one
)

// seed is one of the user's caches that commands may read, with the way in which aes's own cache is filled
// from it.
type seed struct {
	// markers are the names of the files that show a project to use it.
	markers string
	from    string
	// to and treat fill a folder of aes's cache. treat gets slash-separated paths inside from.
	to    string
	treat func(name string, dir bool) cacheAction
	// variable is set to from, for a tool that can read a second cache by itself.
	variable string
}

const (
	goMarkers     = "go.mod go.work"
	pythonMarkers = "pyproject.toml requirements.txt setup.py uv.lock"
	gradleMarkers = "build.gradle build.gradle.kts"
	pnpmMarkers   = "pnpm-lock.yaml pnpm-workspace.yaml"
	npmContent    = ".npm/_cacache"
)

func seeds(u userCaches) []seed {
	join := filepath.Join
	general := ".cache"
	if runtime.GOOS == "darwin" {
		general = "Library/Caches"
	}
	return []seed{
		{markers: goMarkers, from: u.goBuild},
		{markers: goMarkers, from: join(u.goModules, "cache", "download"), to: "go/pkg/mod/cache/download", treat: goDownloads},
		{markers: "package.json", from: join(u.npm, "_cacache"), to: npmContent, treat: linkUnder("content-v2")},
		{markers: "package.json", from: u.corepack, to: ".cache/corepack", treat: linkAtDepth(3)},
		{markers: "package.json " + pythonMarkers, from: join(u.general, "ms-playwright"), to: general + "/ms-playwright", treat: linkAtDepth(1)},
		{markers: "package.json", from: join(u.general, "Cypress"), to: general + "/Cypress", treat: linkAtDepth(1)},
		{markers: "package.json", from: userPath(".cache/puppeteer"), to: ".cache/puppeteer", treat: linkAtDepth(2)},
		{markers: pnpmMarkers, from: u.pnpm, to: pnpmStore, treat: linkUnder("files")},
		{markers: pnpmMarkers, from: join(u.general, "pnpm"), to: general + "/pnpm", treat: linkUnder("")},
		{markers: "yarn.lock", from: u.yarn, to: general + "/" + filepath.Base(u.yarn), treat: linkAtDepth(2)},
		{markers: "yarn.lock", from: userPath(".yarn/berry/cache"), to: ".yarn/berry/cache", treat: linkAtDepth(1)},
		{markers: pythonMarkers, from: u.pip, to: ".cache/pip", treat: linkUnder("http-v2", "http", "wheels")},
		{markers: pythonMarkers, from: u.uv, to: ".cache/uv", treat: uvCache},
		{from: u.uvPythons, to: ".local/share/uv/python", treat: linkAtDepth(1)},
		{markers: ".pre-commit-config.yaml", from: u.preCommit, to: ".cache/pre-commit", treat: preCommitIndex},
		{markers: "Cargo.toml", from: join(u.cargo, "registry"), to: ".cargo/registry", treat: cargoRegistry},
		{markers: "Cargo.toml", from: join(u.cargo, "git", "db"), to: ".cargo/git/db", treat: linkUnder("objects")},
		{markers: "pom.xml", from: u.maven, to: ".m2/repository", treat: mavenRepository(u.maven)},
		{markers: "pom.xml", from: userPath(".m2/wrapper/dists"), to: ".m2/wrapper/dists", treat: linkAtDepth(2)},
		{markers: gradleMarkers, from: join(u.gradle, "wrapper", "dists"), to: ".gradle/wrapper/dists", treat: linkAtDepth(3)},
		{markers: gradleMarkers, from: join(u.gradle, "caches"), variable: "GRADLE_RO_DEP_CACHE"},
		{markers: "*.csproj *.fsproj *.sln", from: u.nuget, variable: "NUGET_FALLBACK_PACKAGES"},
	}
}

// isWorkFile reports whether an entry is a lock, or holds work in progress.
func isWorkFile(name string) bool {
	return matches([]string{"*.lock", "*.lck", "*.partial", "*.part", "*.tmp", "*-shm", ".tmp*", ".temp", ".links", "tmp", "projects"}, path.Base(name))
}

// linkAtDepth links the folders at one depth, such as one for each version.
func linkAtDepth(depth int) func(string, bool) cacheAction {
	return func(name string, dir bool) cacheAction {
		deep := strings.Count(name, "/")+1 == depth
		switch {
		case isWorkFile(name) || strings.HasPrefix(path.Base(name), "."):
			return skipped
		case deep:
			return linked
		case dir:
			return entered
		}
		return copied
	}
}

// linkUnder links the files under the folders with these names, and copies the others.
func linkUnder(folders ...string) func(string, bool) cacheAction {
	return func(name string, dir bool) cacheAction {
		switch {
		case isWorkFile(name):
			return skipped
		case dir:
			return entered
		case slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(folders, part) }):
			return linked
		}
		return copied
	}
}

func goDownloads(name string, dir bool) cacheAction {
	switch {
	case dir:
		return entered
	case isWorkFile(name) || path.Base(name) == "list":
		return skipped
	}
	return linked
}

func uvCache(name string, dir bool) cacheAction {
	bucket, _, _ := strings.Cut(name, "/")
	switch {
	case strings.HasPrefix(bucket, "archive-") && dir:
		return entered
	case matches([]string{"builds-*", "environments-*", "interpreter-*"}, bucket), strings.HasPrefix(bucket, "sdists-") && path.Base(name) == "src":
		return skipped
	case strings.HasPrefix(bucket, "archive-"), strings.HasPrefix(bucket, "simple-") && !dir, strings.HasSuffix(name, ".whl"):
		return linked
	}
	return linkUnder("objects")(name, dir)
}

// preCommitIndex copies the list of environments, which names them by their full paths.
func preCommitIndex(name string, _ bool) cacheAction {
	if name == "db.db" {
		return copied
	}
	return skipped
}

func cargoRegistry(name string, dir bool) cacheAction {
	switch {
	case name == "src": // unpacked again from cache
		return skipped
	case dir:
		return entered
	case strings.HasSuffix(name, ".crate"), strings.Contains(name, "/objects/"):
		return linked
	}
	return copied
}

// mavenRepository links what was downloaded. Maven overwrites its records, and what a build has installed.
func mavenRepository(repository string) func(string, bool) cacheAction {
	return func(name string, dir bool) cacheAction {
		switch {
		case matches([]string{"*.sha1", "*.md5", "*.lastUpdated", "*.lock", "*.part", ".locks"}, name):
			return skipped
		case dir:
			return entered
		case !strings.Contains(name, "SNAPSHOT") && !strings.Contains(name, "maven-metadata") && exists(filepath.Join(repository, name+".sha1")):
			return linked
		}
		return copied
	}
}

// A seeder fills aes's caches from the user's, each of them once.
type seeder struct {
	checkout string
	known    []seed
	seeds    []seed // those that the user has

	mu      sync.Mutex
	tracked []string // the checkout's files that are markers; nil until asked for
	filled  map[string]bool
}

func newSeeder(checkout string, u userCaches) *seeder {
	present := slices.DeleteFunc(seeds(u), func(s seed) bool { return !filepath.IsAbs(s.from) || !isDir(s.from) })
	return &seeder{checkout: checkout, known: seeds(u), seeds: present, filled: map[string]bool{}}
}

// fill prepares the store for a workspace, and returns the seeds that it reads.
// A cache that could not be filled is only cold, so no failure is reported.
func (s *seeder) fill(ctx context.Context, store, workspace string) []seed {
	if len(s.seeds) == 0 {
		return nil
	}
	root, err := os.OpenRoot(store) // a command may have left links in it
	if err != nil {
		return nil
	}
	defer root.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	files := slices.Clone(s.markers(ctx))
	entries, _ := os.ReadDir(workspace)
	for _, entry := range entries {
		files = append(files, entry.Name())
	}
	var used []seed
	for _, one := range s.seeds {
		markers := strings.Fields(one.markers)
		if len(markers) > 0 && !slices.ContainsFunc(files, func(file string) bool { return matches(markers, path.Base(file)) }) {
			continue
		}
		used = append(used, one)
		key := filepath.Join(store, one.to)
		if one.to != "" && !s.filled[key] {
			one.fill(ctx, root, workspace, files)
			s.filled[key] = ctx.Err() == nil
		}
	}
	return used
}

// markers lists the checkout's files that show which toolchains it uses.
func (s *seeder) markers(ctx context.Context) []string {
	if s.tracked != nil {
		return s.tracked
	}
	argv := []string{"git", "ls-files", "-z", "--", "*package-lock.json"}
	for _, one := range s.seeds {
		for marker := range strings.FieldsSeq(one.markers) {
			argv = append(argv, "*"+marker)
		}
	}
	var out strings.Builder
	_ = proc.Run(ctx, proc.Cmd{Argv: argv, Dir: s.checkout, Stdout: &out, Trusted: true}) // the workspace's top still counts
	s.tracked = strings.Split(out.String(), "\x00")
	return s.tracked
}

func (s seed) fill(ctx context.Context, store *os.Root, workspace string, files []string) {
	room := maxSeed
	if s.fits(".", &room) {
		s.mirror(ctx, store, ".")
		return
	}
	for _, file := range files {
		if s.to == npmContent && path.Base(file) == "package-lock.json" {
			s.linkLocked(store, filepath.Join(workspace, file))
		}
	}
}

// fits reports whether there is room for the entries of a folder.
func (s seed) fits(dir string, room *int) bool {
	entries, _ := os.ReadDir(filepath.Join(s.from, dir))
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		how := s.treat(name, entry.IsDir())
		if how != skipped {
			*room--
		}
		if *room < 0 || how == entered && !s.fits(name, room) {
			return false
		}
	}
	return true
}

// mirror adds what is new in a folder of the user's, and removes the links to what has gone.
func (s seed) mirror(ctx context.Context, store *os.Root, dir string) {
	from := filepath.Join(s.from, dir)
	to := path.Join(s.to, dir)
	entries, _ := os.ReadDir(from)
	if ctx.Err() != nil || len(entries) > 0 && store.MkdirAll(to, 0o700) != nil {
		return
	}
	folder, err := store.OpenRoot(to)
	if err != nil {
		return
	}
	defer folder.Close()
	own, _ := fs.ReadDir(folder.FS(), ".")
	for _, entry := range own {
		_, kept := slices.BinarySearchFunc(entries, entry.Name(), func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		name := path.Join(dir, entry.Name())
		switch {
		case kept:
		case entry.IsDir() && s.treat(name, true) == entered:
			s.mirror(ctx, store, name)
			_ = folder.Remove(entry.Name()) // if it is empty now
		case entry.Type()&fs.ModeSymlink != 0 && !exists(filepath.Join(store.Name(), to, entry.Name())):
			_ = folder.Remove(entry.Name())
		}
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		source := filepath.Join(from, entry.Name())
		how := s.treat(name, entry.IsDir())
		switch {
		case how == entered:
			s.mirror(ctx, store, name)
		case how == linked, how == copied && !entry.Type().IsRegular():
			_ = folder.Symlink(source, entry.Name()) // what is there already stays
		case how == copied:
			copyIfNewer(source, folder, entry.Name())
		}
	}
}

func copyIfNewer(source string, folder *os.Root, name string) {
	theirs, err := os.Stat(source)
	if err != nil {
		return
	}
	if ours, err := folder.Lstat(name); err == nil && !theirs.ModTime().After(ours.ModTime()) {
		return
	}
	in, err := os.Open(source)
	if err != nil {
		return
	}
	defer in.Close()
	temp := ".tmp" + rand.Text()
	out, err := folder.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, theirs.Mode().Perm()|0o600)
	if err != nil {
		return
	}
	_, err = io.Copy(out, in)
	if out.Close() != nil || err != nil || folder.Rename(temp, name) != nil {
		_ = folder.Remove(temp)
	}
}

// linkLocked links the packages that an npm lock file names by their digests.
func (s seed) linkLocked(store *os.Root, lockFile string) {
	data, _ := text.ReadFile(lockFile, 64<<20)
	for _, match := range regexp.MustCompile(`"sha512-([A-Za-z0-9+/]{86}==)"`).FindAllSubmatch(data, -1) {
		sum, _ := base64.StdEncoding.DecodeString(string(match[1]))
		digest := hex.EncodeToString(sum)
		name := path.Join("content-v2/sha512", digest[:2], digest[2:4], digest[4:])
		source := filepath.Join(s.from, name)
		own := path.Join(s.to, name)
		if !exists(filepath.Join(store.Name(), own)) {
			_ = store.Remove(own) // a link to what has gone
		}
		if exists(source) && store.MkdirAll(path.Dir(own), 0o700) == nil {
			_ = store.Symlink(source, own)
		}
	}
}
