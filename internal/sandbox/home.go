package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// A homeFile is a link, or else a file with the given text, in a command's own home folder.
type homeFile struct {
	link       string
	text       string
	executable bool
}

// claimHome returns a home folder that no other command is using. A workspace gets the same one each
// time, unless that is busy, because tools store their paths under it in virtual environments and build records.
func claimHome(base string) (dir string, release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(base), 0o700); err != nil {
		return "", nil, fmt.Errorf("make a home folder: %w", err)
	}
	for n := 0; ; n++ {
		dir = base + "-" + strconv.Itoa(n)
		lock := flock.New(dir + ".lock")
		locked, err := lock.TryLock()
		if err != nil {
			return "", nil, fmt.Errorf("lock a home folder: %w", err)
		}
		if locked {
			return dir, func() { _ = lock.Unlock() }, nil
		}
	}
}

// writeHome makes a home folder hold exactly the given files, so that nothing is left of an earlier command.
func writeHome(dir string, files map[string]homeFile) error {
	tree := homeTree(files)
	if tree.write(dir) == nil {
		return nil
	}
	remove(dir) // a command may have taken permissions away
	if err := tree.write(dir); err != nil {
		return fmt.Errorf("fill the home folder %s: %w", dir, err)
	}
	return nil
}

// A node is a folder if it has children, and otherwise a file.
type node struct {
	homeFile
	children map[string]*node
}

func homeTree(files map[string]homeFile) *node {
	top := &node{children: map[string]*node{}}
	for _, name := range slices.Sorted(maps.Keys(files)) { // a folder sorts before its files
		top.add(name, files[name])
	}
	return top
}

func (n *node) add(name string, file homeFile) {
	first, rest, deeper := strings.Cut(name, "/")
	if n.children == nil && n.link != "" && filepath.Join(n.link, name) == file.link {
		return // the link leads there already
	}
	n.open()
	if n.children[first] == nil || !deeper {
		n.children[first] = &node{}
	}
	if deeper {
		n.children[first].add(rest, file)
	} else {
		n.children[first].homeFile = file
	}
}

// open makes a node a folder. A link to a folder becomes links to all that it holds.
func (n *node) open() {
	if n.children != nil {
		return
	}
	n.children = map[string]*node{}
	entries, _ := os.ReadDir(n.link)
	for _, entry := range entries {
		n.children[entry.Name()] = &node{homeFile: homeFile{link: filepath.Join(n.link, entry.Name())}}
	}
}

// write changes only what differs. It follows no link, and no command runs in the folder meanwhile.
func (n *node) write(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return err
	}
	intact := map[string]bool{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		child := n.children[entry.Name()]
		if child != nil && child.matches(path, entry) {
			intact[entry.Name()] = true
		} else if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	for name, child := range n.children {
		path := filepath.Join(dir, name)
		switch {
		case child.children != nil:
			err = child.write(path)
		case intact[name]:
		case child.link != "":
			err = os.Symlink(child.link, path)
		default:
			err = os.WriteFile(path, []byte(child.text), child.mode())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *node) matches(path string, entry fs.DirEntry) bool {
	if n.children != nil {
		return entry.IsDir()
	}
	if n.link != "" {
		target, _ := os.Readlink(path)
		return target == n.link
	}
	if info, err := entry.Info(); err != nil || info.Mode() != n.mode() || info.Size() != int64(len(n.text)) {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && string(text) == n.text
}

func (f homeFile) mode() fs.FileMode {
	if f.executable {
		return 0o700
	}
	return 0o600
}
