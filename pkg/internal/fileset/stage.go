package fileset

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
)

// A Stage gathers changes to a folder on disk, so that any number of them can be made or dropped
// together. It is safe for concurrent use.
type Stage struct {
	dir, temp string
	// made lists the folders that the stage created, innermost first.
	made []string

	mu      sync.Mutex
	changes []change
}

// A change moves a staged file to its target or, if nothing is staged, only makes the target private.
type change struct{ staged, target string }

const privateMode = 0o600

// NewStage prepares changes to dir. The caller must Close it.
func NewStage(dir string) (s *Stage, err error) {
	s = &Stage{dir: dir}
	for missing := filepath.Clean(dir); missing != filepath.Dir(missing); missing = filepath.Dir(missing) {
		if _, err := os.Lstat(missing); err == nil {
			break
		}
		s.made = append(s.made, missing)
	}
	err = os.MkdirAll(dir, 0o755)
	if err == nil {
		s.temp, err = os.MkdirTemp(dir, TempPrefix)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to the folder %s: %w", dir, errors.Unwrap(err))
	}
	// What a killed run leaves may hold Secrets, and the folder is often in Git.
	return s, os.WriteFile(filepath.Join(s.temp, ".gitignore"), []byte("*\n"), privateMode)
}

// Put stages a file, and reports whether its content changes. A private one is for its owner alone,
// and no file gets a wider mode than it had.
func (s *Stage) Put(name string, data []byte, private bool) (changed bool, err error) {
	next := change{target: filepath.Join(s.dir, name)}
	present, err := os.ReadFile(next.target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	changed = err != nil || !bytes.Equal(present, data)
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(next.target); err == nil {
		mode = info.Mode().Perm()
	}
	if !changed && (!private || mode&^privateMode == 0 || runtime.GOOS == "windows") {
		return false, nil
	}
	s.mu.Lock()
	if changed {
		next.staged = filepath.Join(s.temp, strconv.Itoa(len(s.changes)))
	}
	s.changes = append(s.changes, next)
	s.mu.Unlock()
	switch {
	case !changed:
		return false, nil
	case private:
		mode &= privateMode
	}
	return true, os.WriteFile(next.staged, data, mode)
}

// Commit makes the changes. All data is on disk by now, so what is left seldom fails.
func (s *Stage) Commit() error {
	checked := map[string]bool{}
	for _, next := range s.changes {
		if dir := filepath.Dir(next.target); !checked[dir] {
			checked[dir] = true
			if err := ensureWritable(dir); err != nil {
				return err
			}
		}
	}
	for _, next := range s.changes {
		var err error
		if next.staged == "" {
			err = os.Chmod(next.target, privateMode)
		} else {
			err = os.Rename(next.staged, next.target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ensureWritable creates a folder if it is missing, and checks that it can be written to.
func ensureWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(dir, TempPrefix)
	if err != nil {
		return err
	}
	return os.Remove(probe)
}

// Close drops what was not committed.
func (s *Stage) Close() {
	_ = os.RemoveAll(s.temp) // the outcome is decided, and only a hidden folder would stay
	for _, dir := range s.made {
		_ = os.Remove(dir) // this fails, as it should, for one that got files
	}
}
