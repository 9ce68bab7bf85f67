package folder

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// adopt makes the index of a folder from before there was one. Only here does lcm go by the look of a file.
func adopt(dir string) *index {
	x, root := &index{Layout: Plain}, os.DirFS(dir)
	// A folder that cannot be read has no matches, and writing to it fails later.
	top, _ := fs.Glob(root, "*.yaml")
	below, _ := fs.Glob(root, "[a-z0-9]*/*.yaml")
	names := slices.Concat(top, below)
	looks, _ := syncx.Map(syncx.Cores(), names, func(relative string) (look, error) { return lookAt(dir, relative), nil })
	own := map[string]entry{}
	for _, found := range looks {
		if found.Path != "" {
			own[found.Path], x.Files = found.entry, append(x.Files, found.entry)
		}
		if found.Path != "" && found.hasHeader {
			x.Layout = GitOps
		}
	}
	// A file of Secrets may be encrypted with its comments, so it goes by the file beside it.
	for _, relative := range names {
		stem, isSecrets := strings.CutSuffix(relative, secretsSuffix)
		beside := own[stem+plainSuffix]
		isShared := x.Layout == GitOps && path.Base(stem) == sharedStem
		if isSecrets && own[relative].Path == "" && (isShared || beside.Cluster != "") {
			beside.Path = relative
			x.Files, x.Secrets = append(x.Files, beside), Separate
		}
	}
	return x
}

// A look has no Path if the file is not lcm's.
type look struct {
	entry
	hasHeader bool
}

// lookAt knows a cluster's file by the Cluster that its path names, and by the header or, in the plain layout, by being
// written exactly as lcm writes YAML.
func lookAt(dir, relative string) look {
	file := filepath.Join(dir, relative)
	data, err := fileset.ReadFile(file)
	if err == nil {
		data, err = fileset.DecodeSource(file, data)
	}
	if err != nil {
		return look{}
	}
	content := data[len(preamble.Find(data)):]
	found := look{entry: entry{Path: relative}, hasHeader: bytes.Contains(data[:len(data)-len(content)], []byte(header))}
	stem := strings.TrimSuffix(path.Base(relative), plainSuffix)
	if found.hasHeader && slices.Contains([]string{namespaceStem, sharedStem, kustomizationStem}, stem) {
		return found
	}
	found.Cluster, found.Adopted = stem, true
	if stem == stemOf(kustomizationStem, GitOps) {
		found.Cluster = kustomizationStem
	}
	objects, _ := manifest.Parse(file, data, nil) // what does not parse has no Cluster
	key := manifest.Key{GroupKind: kinds.Cluster, Namespace: found.namespace(), Name: found.Cluster}
	if manifest.NewIndex(objects)[key] == nil {
		return look{}
	}
	if again, _ := manifest.Encode(objects); !found.hasHeader && !bytes.Equal(again, content) {
		return look{}
	}
	return found
}

// preamble matches what people and editors put before a file's first object.
var preamble = regexp.MustCompile(`\A(?:(?:#.*|---.*|\s*)\n)*`)
