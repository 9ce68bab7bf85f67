package fileset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	ignore "github.com/sabhiram/go-gitignore"
)

// FromFolder lists a folder. A link is followed only to a place inside it.
func FromFolder(dir string) (Set, error) {
	root, err := filepath.EvalSymlinks(dir)
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("folder %s: %w (a source in a registry starts with oci://)", dir, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; a bundle is a folder", dir)
	}
	lister := lister{fsys: os.DirFS(root), local: os.DirFS(root), set: Set{}, checkLink: func(name string) error {
		target, err := filepath.EvalSymlinks(filepath.Join(root, name))
		if err != nil {
			return fmt.Errorf("%s is a broken link", name)
		}
		if inside, err := filepath.Rel(root, target); err != nil || !filepath.IsLocal(inside) {
			return fmt.Errorf("%s is a link to a place outside the folder; copy the file in", name)
		}
		return nil
	}}
	if err := lister.listAll(); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return lister.set, nil
}

// FromFS lists a file system.
func FromFS(fsys fs.FS) (Set, error) {
	lister := lister{fsys: fsys, set: Set{}, checkLink: func(string) error { return nil }}
	return lister.set, lister.listAll()
}

// Hidden reports whether a path is left out of bundles: .git, editors' files and the like.
func Hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.Contains(name, "/.")
}

type lister struct {
	fsys fs.FS
	// local is the same as fsys for a folder of this machine, and else nil.
	local     fs.FS
	checkLink func(name string) error
	set       Set
	budget    Budget
	ignored   *ignore.GitIgnore
}

// IgnoreFile names what a folder leaves out, in the syntax of .gitignore.
const IgnoreFile = ".lcmignore"

func (l *lister) listAll() error {
	if _, err := fs.Stat(l.fsys, unfinishedFile); err == nil {
		return errors.New("the command that wrote this folder was cut short; run it again")
	}
	patterns, err := fs.ReadFile(l.fsys, IgnoreFile)
	if err == nil {
		patterns, err = DecodeSource(IgnoreFile, patterns)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	l.ignored = ignore.CompileIgnoreLines(strings.Split(string(patterns), "\n")...)
	return l.list(".")
}

func (l *lister) list(dir string) error {
	return fs.WalkDir(l.fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == dir:
			return err
		case entry.IsDir() && (Hidden(name) || l.ignored.MatchesPath(name+"/")):
			return fs.SkipDir
		case entry.IsDir() || Hidden(name) || l.ignored.MatchesPath(name):
			return nil
		}
		if _, err := Clean(name); err != nil {
			return err
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			if err := l.checkLink(name); err != nil {
				return err
			}
		}
		info, err := fs.Stat(l.fsys, name)
		if err != nil {
			return err
		}
		if err := l.budget.Spend(name, info.Size()); err != nil {
			return err
		}
		if info.IsDir() {
			return l.list(name)
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", name)
		}
		read := sync.OnceValues(func() ([]byte, error) { return fs.ReadFile(l.fsys, name) })
		l.set[name] = File{Size: info.Size(), Read: read, local: l.local, name: name}
		return nil
	})
}
