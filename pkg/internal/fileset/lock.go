package fileset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"github.com/opencontainers/go-digest"
)

// A Lock keeps other runs of lcm from writing to a folder.
type Lock struct {
	flock *flock.Flock
	// made lists the folders that were created for it, innermost first.
	made []string
}

var tempName = regexp.MustCompile(`^` + regexp.QuoteMeta(TempPrefix) + `\d+$`)

// LockFolder makes a folder if it is missing, waits for its lock, and removes what a killed run left in it.
func LockFolder(ctx context.Context, dir string) (*Lock, error) {
	for {
		lock := &Lock{flock: flockOf(dir), made: missingFolders(dir)}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, fmt.Errorf("cannot write to the folder %s: %w", dir, errors.Unwrap(err))
		}
		_, err := lock.flock.TryLockContext(ctx, 10*time.Millisecond)
		switch {
		case ctx.Err() != nil:
			lock.Unlock()
			return nil, ctx.Err()
		case errors.Is(err, fs.ErrNotExist), err == nil && !lock.isCurrent():
			// The run that held the lock has removed the folder.
			lock.Unlock()
		case err != nil:
			return lock, nil //nolint:nilerr // some network file systems cannot lock a folder
		default:
			if err := removeLeftovers(dir); err != nil {
				lock.Unlock()
				return nil, err
			}
			return lock, nil
		}
	}
}

// flockOf locks the folder itself, so that there is no lock file. Windows locks only files.
func flockOf(dir string) *flock.Flock {
	if runtime.GOOS != "windows" {
		return flock.New(dir, flock.SetFlag(os.O_RDONLY))
	}
	absolute, _ := filepath.Abs(dir) // without a working folder, all share one lock
	return flock.New(filepath.Join(os.TempDir(), "lcm-"+digest.FromString(absolute).Encoded()[:16]+".lock"))
}

func (l *Lock) isCurrent() bool {
	held, heldErr := l.flock.Stat()
	named, namedErr := os.Stat(l.flock.Path())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

// Unlock also removes the folders that were made for the lock and stayed empty.
func (l *Lock) Unlock() {
	for _, dir := range l.made {
		_ = os.Remove(dir) // this fails, as it should, for one that got files
	}
	_ = l.flock.Close() // the lock ends with the process anyway
}

func missingFolders(dir string) (missing []string) {
	for dir = filepath.Clean(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

func removeLeftovers(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if tempName.MatchString(entry.Name()) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // another user's may have to stay
		}
	}
	return err
}
