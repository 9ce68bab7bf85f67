package fileset

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteTo creates dir with the set's files, or fills it if it is empty. After a failure dir is
// as it was. A folder that already holds exactly these files is left alone.
func (s Set) WriteTo(dir string) error {
	entries, err := os.ReadDir(dir)
	created := errors.Is(err, fs.ErrNotExist)
	if err != nil && !created {
		return err
	}
	if len(entries) > 0 {
		if s.sameAs(dir) {
			return nil
		}
		return fmt.Errorf("%s is not empty; name a new or empty folder", dir)
	}
	err = s.write(dir)
	if err == nil {
		return nil
	}
	entries, _ = os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	if created {
		_ = os.Remove(dir) // it may never have been made
	}
	return err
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

func (s Set) write(dir string) error {
	for _, name := range s.Names() {
		data, err := s.Read(name)
		if err != nil {
			return err
		}
		target := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(target, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// TempPrefix starts the name of a file that Replace has not finished.
const TempPrefix = ".lcm-"

// Replace writes a file by rename, so that a reader sees the old content or the new, never a part.
func Replace(name string, data []byte, mode fs.FileMode) error {
	return ReplaceWith(name, mode, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

// ReplaceWith is Replace for content that write produces.
func ReplaceWith(name string, mode fs.FileMode, write func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(name), TempPrefix+"*")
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
