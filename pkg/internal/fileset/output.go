package fileset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// TempPrefix starts the name of a file or folder that is being written.
const TempPrefix = ".lcm-"

const (
	publicMode  = 0o644
	privateMode = 0o600
)

// An Output is a user's file, locked for writing.
type Output struct {
	path string
	// lock is nil for a device or a pipe, such as /dev/stdout.
	lock *Lock
}

// OpenOutput follows links to a file, which need not exist, and locks it. The caller must Close it.
func OpenOutput(ctx context.Context, name string) (*Output, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return &Output{path: name}, nil
	}
	path, err := Follow(name)
	if err != nil {
		return nil, err
	}
	lock, err := LockFolder(ctx, filepath.Dir(path))
	return &Output{path: path, lock: lock}, err
}

// Read returns the present content, or nil if there is none.
func (o *Output) Read() ([]byte, error) {
	if _, err := os.Stat(o.path); o.lock == nil || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return ReadFile(o.path)
}

// Write replaces the content. A private file is for its owner alone.
func (o *Output) Write(data []byte, private bool) error {
	if o.lock == nil {
		return os.WriteFile(o.path, data, privateMode)
	}
	return Replace(o.path, data, ModeFor(o.path, private))
}

// Close ends the lock.
func (o *Output) Close() {
	if o.lock != nil {
		o.lock.Unlock()
	}
}

// maxLinks is the longest chain of links that Linux follows.
const maxLinks = 40

// Follow returns the file to which a name leads through links. That file need not exist.
func Follow(name string) (string, error) {
	path := name
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // it is no link
		}
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		path = target
		if !filepath.IsAbs(target) {
			path = filepath.Join(dir, target)
		}
	}
	return "", fmt.Errorf("%s: its links form a cycle", name)
}

// ModeFor returns the mode that a file is to get, which is never wider than the one it has.
func ModeFor(path string, private bool) fs.FileMode {
	mode := fs.FileMode(publicMode)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if private {
		mode &= privateMode
	}
	return mode
}

// Inputs are the files and folders that a run reads.
type Inputs []string

// CheckOutput refuses a path that is one of the inputs, or inside one.
func (in Inputs) CheckOutput(name string) error {
	path, err := Follow(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		written, statErr := os.Stat(path)
		if statErr != nil {
			continue
		}
		for _, input := range in {
			if read, err := os.Stat(input); err == nil && os.SameFile(read, written) {
				return fmt.Errorf("writing %s would change the input %s; choose another place", name, input)
			}
		}
	}
	return err
}

// Replace writes a file by rename, so that a reader sees the old content or the new, never a part.
func Replace(name string, data []byte, mode fs.FileMode) error {
	return ReplaceWith(name, filepath.Dir(name), mode, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

// ReplaceWith is Replace for content that write produces, in a temporary file in tempDir.
func ReplaceWith(name, tempDir string, mode fs.FileMode, write func(*os.File) error) error {
	if err := os.MkdirAll(tempDir, 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(tempDir, TempPrefix+"*")
	if err != nil {
		return err
	}
	err = errors.Join(write(temp), temp.Chmod(mode), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), name)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // the first error is the one to report
	}
	return err
}
