package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// matching returns the names of a folder's files that match a pattern, in order. It fails if there are none.
func matching(dir, pattern string) ([]string, error) {
	names, err := fs.Glob(os.DirFS(dir), pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s: %w", pattern, fs.ErrNotExist)
	}
	return names, nil
}

func writeFile(file string, data []byte) error {
	err := os.MkdirAll(filepath.Dir(file), 0o755)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o644)
}
