package fileset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// unfinishedFile lists the files that WriteTo is writing to its folder.
const unfinishedFile = TempPrefix + "unfinished"

// WriteTo creates dir with the set's files, or fills it if it is empty. After a failure dir is as it
// was, and after a kill the next call starts afresh. A folder that holds exactly these files is left alone.
func (s Set) WriteTo(ctx context.Context, dir string) error {
	dir, err := Follow(dir)
	if err != nil {
		return err
	}
	lock, err := LockFolder(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	if err := removeUnfinished(dir); err != nil {
		return err
	}
	switch entries, err := os.ReadDir(dir); {
	case err != nil:
		return err
	case len(entries) > 0 && s.sameAs(dir):
		return nil
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty; name a new or empty folder", dir)
	}
	if err := s.write(ctx, dir); err != nil {
		return errors.Join(err, removeUnfinished(dir))
	}
	return nil
}

func (s Set) sameAs(dir string) bool {
	present, err := FromFolder(dir)
	if err != nil {
		return false
	}
	have, haveErr := present.Listing()
	want, wantErr := s.Listing()
	return haveErr == nil && wantErr == nil && bytes.Equal(have, want)
}

func (s Set) write(ctx context.Context, dir string) error {
	marker := filepath.Join(dir, unfinishedFile)
	if err := os.WriteFile(marker, []byte(strings.Join(s.Names(), "\n")), publicMode); err != nil {
		return err
	}
	for _, name := range s.Names() {
		data, err := s.Read(name)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		target := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(target, data, publicMode); err != nil {
			return err
		}
	}
	return os.Remove(marker)
}

// removeUnfinished removes the files of a write that was cut short, and none that the user has added.
func removeUnfinished(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	names, err := root.ReadFile(unfinishedFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for name := range strings.SplitSeq(string(names), "\n") {
		for ; name != "." && name != "/" && name != ""; name = path.Dir(name) {
			_ = root.Remove(name) // a file may never have been written, and a folder may hold others
		}
	}
	return errors.Join(err, root.Remove(unfinishedFile))
}
