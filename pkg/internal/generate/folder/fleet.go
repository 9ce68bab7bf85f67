package folder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// fromPipe is the name of every fleet that is no file.
const fromPipe = "-"

// fleetName names a fleet's file from a folder, so that the name holds in every checkout and from every working folder.
func fleetName(dir, file string) (string, error) {
	if file == "" {
		return "", nil
	}
	if isPipe(file) {
		return fromPipe, nil
	}
	from, err := located(dir)
	to, fileErr := located(file)
	if relative, relErr := filepath.Rel(from, to); relErr == nil {
		to = relative
	}
	return filepath.ToSlash(to), errors.Join(err, fileErr)
}

func isPipe(file string) bool {
	info, err := os.Stat(file)
	return err == nil && !info.Mode().IsRegular() || file == "/dev/stdin"
}

// located returns an absolute path without links among its parents. It need not exist.
func located(name string) (string, error) {
	name, err := filepath.Abs(name)
	if parent, linkErr := filepath.EvalSymlinks(filepath.Dir(name)); linkErr == nil {
		name = filepath.Join(parent, filepath.Base(name))
	}
	return name, err
}

// checkSameFleet refuses to prune for a pipe that gives none of the clusters which an earlier pipe gave.
func (f *Folder) checkSameFleet(given, dropped []*Cluster) error {
	wasPiped := func(c *Cluster) bool { return f.old[f.stem(c)+plainSuffix].Fleet == fromPipe }
	i := slices.IndexFunc(dropped, func(c *Cluster) bool { return wasPiped(c) && f.exists(c.origin.Path) })
	if f.Check || i < 0 || slices.ContainsFunc(given, wasPiped) {
		return nil
	}
	return fmt.Errorf("cluster %s may be another fleet's, since both came from a pipe; give each fleet as a file", dropped[i])
}
