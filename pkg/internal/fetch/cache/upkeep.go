package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// abandonedAfter is the age at which a temporary file cannot belong to a running command.
const abandonedAfter = time.Hour

// A File is a blob, a ref, or what a killed run left of one.
type File struct {
	Path    string
	Size    int64
	Touched time.Time
	// Blob is the digest by which a blob is named, and Ref the content of a sound ref.
	Blob digest.Digest
	Ref  Ref
}

// Files lists the cache. It leaves out whatever lcm would not have written, since the folder is the user's choice.
func (c Cache) Files() (files []File, err error) {
	for _, dir := range []string{"blobs/sha256", "blobs/sha512", "refs"} {
		entries, err := os.ReadDir(filepath.Join(c.Dir, dir))
		if c.Dir == "" || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		algorithm, isBlob := strings.CutPrefix(dir, "blobs/")
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil {
				continue // another run has renamed or removed it
			}
			file := File{Path: filepath.Join(c.Dir, dir, entry.Name()), Size: info.Size(), Touched: info.ModTime()}
			switch named := digest.Digest(algorithm + ":" + entry.Name()); {
			case file.isTemporary():
			case isBlob && named.Validate() == nil:
				file.Blob = named
			case !isBlob && digest.SHA256.Validate(entry.Name()) == nil:
				file.Ref, _ = c.readRef(file.Path)
			default:
				continue
			}
			files = append(files, file)
		}
	}
	return files, nil
}

func (f File) isTemporary() bool { return strings.HasPrefix(filepath.Base(f.Path), fileset.TempPrefix) }

// IsDamaged reads a file, and reports whether it is not what its name says.
func (f File) IsDamaged() bool {
	if f.Blob == "" {
		return !f.isTemporary() && f.Ref.Name == "" && exists(f.Path)
	}
	data, err := os.ReadFile(f.Path)
	return !errors.Is(err, fs.ErrNotExist) && (err != nil || f.Blob.Algorithm().FromBytes(data) != f.Blob)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Stale returns the blobs that keep declines, the refs that would then lead nowhere, and abandoned
// temporary files. Removing them cannot harm a running command: to it, a missing file is one to fetch.
func Stale(files []File, keep func(File) bool) []File {
	kept := map[digest.Digest]bool{}
	for _, file := range files {
		kept[file.Blob] = file.Blob != "" && keep(file)
	}
	return slices.DeleteFunc(slices.Clone(files), func(file File) bool {
		isBeingWritten := file.isTemporary() && time.Since(file.Touched) < abandonedAfter
		return kept[file.Blob] || kept[file.Ref.Digest] || isBeingWritten
	})
}

// Remove deletes files, and no folder of the cache, into which another run may be about to write.
func Remove(files []File) (err error) {
	for _, file := range files {
		err = errors.Join(err, os.RemoveAll(file.Path))
	}
	return err
}
