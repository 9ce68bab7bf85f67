package fileset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// FromFolder lists a folder. A link is followed only to a place inside it.
func FromFolder(dir string) (Set, error) {
	root, err := filepath.EvalSymlinks(dir)
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("folder %s: %w (the source of an image starts with oci://)", dir, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; a bundle is a folder", dir)
	}
	lister := lister{fsys: os.DirFS(root), set: Set{}, checkLink: func(name string) error {
		target, err := filepath.EvalSymlinks(filepath.Join(root, name))
		if err != nil {
			return fmt.Errorf("%s is a broken link", name)
		}
		if inside, err := filepath.Rel(root, target); err != nil || !filepath.IsLocal(inside) {
			return fmt.Errorf("%s is a link to a place outside the folder; copy the file in", name)
		}
		return nil
	}}
	if err := lister.list("."); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return lister.set, nil
}

// FromFS lists a file system.
func FromFS(fsys fs.FS) (Set, error) {
	lister := lister{fsys: fsys, set: Set{}, checkLink: func(string) error { return nil }}
	return lister.set, lister.list(".")
}

// Hidden reports whether a path is left out of bundles: .git, editors' files and the like.
func Hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.Contains(name, "/.")
}

type lister struct {
	fsys      fs.FS
	checkLink func(name string) error
	set       Set
	budget    Budget
}

func (l *lister) list(dir string) error {
	return fs.WalkDir(l.fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == dir:
			return err
		case Hidden(name) && entry.IsDir():
			return fs.SkipDir
		case Hidden(name) || entry.IsDir():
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
		l.set[name] = File{Size: info.Size(), Read: sync.OnceValues(func() ([]byte, error) { return fs.ReadFile(l.fsys, name) })}
		return nil
	})
}
