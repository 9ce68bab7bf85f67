package fileset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
)

// A Stage gathers changes to a folder on disk, so that any number of them can be made or dropped
// together. It is safe for concurrent use.
type Stage struct {
	dir, temp string
	lock      *Lock
	inputs    Inputs
	// names maps each file, with links resolved, to the name under which it was put.
	names sync.Map

	mu      sync.Mutex
	changes []change
}

// A change moves a staged file to its target or, if nothing is staged, only gives the target its mode.
type change struct {
	staged, target string
	mode           fs.FileMode
}

// NewStage locks dir, and prepares changes to it that leave the inputs alone. The caller must Close it.
func NewStage(ctx context.Context, dir string, inputs Inputs) (*Stage, error) {
	dir, err := Follow(dir)
	if err != nil {
		return nil, err
	}
	s := &Stage{dir: dir, inputs: inputs}
	s.lock, err = LockFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	s.temp, err = os.MkdirTemp(dir, TempPrefix)
	if err == nil {
		// A killed run leaves its staged files behind. They may hold Secrets, and the folder is often in Git.
		err = os.WriteFile(filepath.Join(s.temp, ".gitignore"), []byte("*\n"), privateMode)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot write to the folder %s: %w", dir, errors.Unwrap(err))
	}
	return s, nil
}

// Put stages a file, and reports whether its content changes. A private one is for its owner alone.
func (s *Stage) Put(name string, data []byte, private bool) (changed bool, err error) {
	name = filepath.Join(s.dir, name)
	target, err := Follow(name)
	if err := errors.Join(err, s.inputs.CheckOutput(name)); err != nil {
		return false, err
	}
	if err := s.claim(name, target); err != nil {
		return false, err
	}
	present, err := os.ReadFile(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	changed = err != nil || !bytes.Equal(present, data)
	next := change{target: target, mode: ModeFor(target, private)}
	if !changed && (next.mode == ModeFor(target, false) || runtime.GOOS == "windows") {
		return false, nil
	}
	s.mu.Lock()
	if changed {
		next.staged = filepath.Join(s.temp, strconv.Itoa(len(s.changes)))
	}
	s.changes = append(s.changes, next)
	s.mu.Unlock()
	if !changed {
		return false, nil
	}
	return true, os.WriteFile(next.staged, data, next.mode)
}

// claim refuses two names that links make one file.
func (s *Stage) claim(name, target string) error {
	dir, _ := filepath.EvalSymlinks(filepath.Dir(target)) // a folder that is missing is no link
	target, err := filepath.Abs(filepath.Join(cmp.Or(dir, filepath.Dir(target)), filepath.Base(target)))
	if other, isTaken := s.names.LoadOrStore(target, name); isTaken && other != name {
		return fmt.Errorf("a link makes %s and %s one file; remove it", other, name)
	}
	return err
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
		if err := next.apply(); err != nil {
			return err
		}
	}
	return nil
}

func (c change) apply() error {
	if c.staged == "" {
		return os.Chmod(c.target, c.mode)
	}
	err := os.Rename(c.staged, c.target)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	// A link leads to another file system.
	data, err := os.ReadFile(c.staged)
	if err != nil {
		return err
	}
	return Replace(c.target, data, c.mode)
}

// ensureWritable creates a folder if it is missing, and checks that it can be written to.
func ensureWritable(dir string) error {
	probe := filepath.Join(dir, TempPrefix+"probe")
	if err := os.MkdirAll(probe, 0o755); err != nil {
		return err
	}
	return os.Remove(probe)
}

// Close drops what was not committed.
func (s *Stage) Close() {
	_ = os.RemoveAll(s.temp) // the outcome is decided, and the next run removes it
	s.lock.Unlock()
}
