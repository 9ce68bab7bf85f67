package folder

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// indexName has no extension for which kubectl, Flux or Argo CD would take the file for a manifest.
const indexName, indexVersion = ".fleet-index", 1

// An index says which files of a folder are lcm's, and with which options they were written.
type index struct {
	Version       int     `yaml:"version"`
	Layout        Layout  `yaml:"layout"`
	HashTemplates bool    `yaml:"hashTemplates"`
	Secrets       Secrets `yaml:"secrets"`
	Files         []entry `yaml:"files"`
}

// An entry is one file of lcm's. Its paths are relative to the folder, and have slashes.
type entry struct {
	Path string `json:"path" yaml:"path"`
	// Cluster is "" for a file that is no single cluster's, and Fleet for a cluster that was generated alone.
	Cluster string `json:"cluster,omitempty" yaml:"cluster"`
	Fleet   string `json:"fleet,omitempty" yaml:"fleet"`
	// Shares names the cluster's objects that are in shared files.
	Shares []string `json:"shares,omitempty" yaml:"shares"`
	// Adopted says that the cluster is older than the index, so that its fleet and what it shares are unknown.
	Adopted bool `json:"adopted,omitempty" yaml:"adopted"`
	// Hash is that of the plain text of a file of Secrets. MAC tells the version that lcm encrypted from a later edit.
	Hash string `json:"hash,omitempty" yaml:"hash"`
	MAC  string `json:"mac,omitempty" yaml:"mac"`
}

func (e entry) namespace() string { return namespaceOf(e.Path) }

func namespaceOf(relative string) string { return strings.TrimSuffix(path.Dir(relative), ".") }

// holdsSecrets goes by the whole name, since a cluster's own may end in .secrets.
func (e entry) holdsSecrets() bool {
	return strings.HasSuffix(e.Path, secretsSuffix) && path.Base(e.Path) != e.Cluster+plainSuffix
}

// readIndex returns nil for a folder without one.
func readIndex(dir string) (*index, error) {
	file := filepath.Join(dir, indexName)
	data, err := fileset.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	x := new(index)
	root, err := yamldoc.One(file, data)
	if err == nil {
		if version, _ := strconv.Atoi(yamldoc.Text(root, "version")); version > indexVersion {
			return nil, fmt.Errorf("%s is of version %d, and this lcm reads version %d; use a newer lcm", file, version, indexVersion)
		}
		err = yamldoc.Decode(file, root, x)
	}
	if err == nil {
		err = x.check(file)
	}
	if err != nil {
		return nil, fmt.Errorf("the folder's index is damaged, so nothing was written; restore it, or mend its merge: %w", err)
	}
	return x, nil
}

func (x *index) check(file string) error {
	if x.Version != indexVersion {
		return fmt.Errorf("%s has no version", file)
	}
	for _, e := range x.Files {
		// lcm deletes what the index lists.
		if !fs.ValidPath(e.Path) || !filepath.IsLocal(e.Path) || strings.Count(e.Path, "/") > 1 || path.Ext(e.Path) != plainSuffix {
			return fmt.Errorf("%s lists %q, which cannot be a file of this folder", file, e.Path)
		}
	}
	return errors.Join(x.Layout.check(), x.Secrets.check())
}

// encode gives each file a line of its own, so that Git can merge the changes of two clusters.
func (x *index) encode() []byte {
	data := fmt.Appendf(nil, "# The files that lcm wrote here. Keep this with them.\nversion: %d\nlayout: %s\n", indexVersion, x.Layout)
	if x.HashTemplates {
		data = append(data, "hashTemplates: true\n"...)
	}
	if x.Secrets != "" {
		data = fmt.Appendf(data, "secrets: %s\n", x.Secrets)
	}
	data = append(data, "files:\n"...)
	for _, e := range slices.SortedFunc(slices.Values(x.Files), func(a, b entry) int { return cmp.Compare(a.Path, b.Path) }) {
		line, _ := json.Marshal(e) // it holds only texts
		data = fmt.Appendf(data, "- %s\n", line)
	}
	return data
}
