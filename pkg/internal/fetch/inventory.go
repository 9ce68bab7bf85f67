package fetch

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/cache"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// Held is an image or a release in the cache.
type Held struct {
	Source string
	Digest digest.Digest
	// Size counts the parts that are there, and Complete says that all are.
	Size     int64
	Complete bool
	Used     time.Time
}

// Inventory says which sources the cache's files belong to. It marks none as used.
func Inventory(files []cache.File) []Held {
	blobs := map[digest.Digest]cache.File{}
	for _, file := range files {
		blobs[file.Blob] = file
	}
	var held []Held
	for _, file := range files {
		if top, ok := blobs[file.Ref.Digest]; ok && source.IsRemote(file.Ref.Name) {
			name := strings.TrimSuffix(file.Ref.Name, "@"+top.Blob.String())
			entry := Held{Source: name, Digest: top.Blob, Complete: true, Used: top.Touched}
			for _, part := range parts(blobs, top.Blob, maxIndexDepth) {
				blob, ok := blobs[part]
				entry.Size += blob.Size
				entry.Complete = entry.Complete && ok
			}
			held = append(held, entry)
		}
	}
	slices.SortFunc(held, func(a, b Held) int {
		if a.Source != b.Source {
			return strings.Compare(a.Source, b.Source)
		}
		return cmp.Compare(a.Digest, b.Digest)
	})
	return slices.Compact(held)
}

// parts returns the digest of a listing or a manifest, and those of the blobs that pulling it reads.
func parts(blobs map[digest.Digest]cache.File, top digest.Digest, depth int) []digest.Digest {
	found := []digest.Digest{top}
	data, _ := os.ReadFile(blobs[top].Path) // a missing one has no parts
	var parsed document
	if json.Unmarshal(data, &parsed) != nil {
		return slices.AppendSeq(found, maps.Values(fileset.ParseListing(data)))
	}
	for _, layer := range parsed.Layers {
		found = append(found, layer.Digest)
	}
	if chosen, err := oci.Choose(parsed.Manifests); err == nil && depth > 0 {
		found = append(found, parts(blobs, chosen.Digest, depth-1)...)
	}
	return found
}
