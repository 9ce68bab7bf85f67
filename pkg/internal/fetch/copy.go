package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// IndexFile is the file beside a copied BOM that says what the copy holds.
const IndexFile = "copy.json"

// IndexVersion is the version of the Index format. Users keep archives, so every one stays readable.
const IndexVersion = 1

// An Index maps what a BOM names to manifests in the repository or archive of its copy.
type Index struct {
	Version int `json:"version"`
	// Origin is the BOM's own reference, if it came from a registry.
	Origin string `json:"origin,omitempty"`
	// Sources is keyed by Request.Name, and Images by the references as manifests have them.
	Sources map[string]digest.Digest `json:"sources"`
	Images  map[string]digest.Digest `json:"images,omitempty"`
	// Charts is keyed by the Reference of each Helm chart. They are kept as container images are.
	Charts map[string]digest.Digest `json:"charts,omitempty"`
}

// A Copy is what `bom copy` wrote. It serves the sources of its BOM in place of their servers.
type Copy struct {
	Index
	location
	// Content is the copy's own artifact.
	Content *Content
	// isUnsigned says that only the BOM from which the copy was made is signed.
	isUnsigned bool
}

// ReadCopy reads content that is a copy.
func ReadCopy(content *Content) (*Copy, error) {
	files, err := content.Files()
	if err != nil {
		return nil, err
	}
	found := &Copy{location: content.image.location, Content: content}
	data, err := files.Read(IndexFile)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &found.Index); err != nil {
		return nil, fmt.Errorf("%s: %s: %w", found, IndexFile, err)
	}
	if found.Version != IndexVersion {
		return nil, fmt.Errorf("%s is a copy of format %d, and this lcm reads format %d; upgrade lcm", found, found.Version, IndexVersion)
	}
	return found, nil
}

// Unsigned returns the copy as the mere carrier of a signed BOM.
func (c *Copy) Unsigned() *Copy {
	clone := *c
	clone.isUnsigned = true
	return &clone
}

// Name identifies what a request asks for within a copy.
func (r Request) Name() string {
	ref, err := source.Reference(r.Source, r.Version)
	switch {
	case err != nil:
		return r.Source
	case r.Digest != "":
		ref.Reference = r.Digest.String()
	}
	return "oci://" + ref.String()
}

// openCopied reads a source from the copy that its BOM came in. Pins and keys hold as they do at the origin.
func (f *Fetcher) openCopied(ctx context.Context, request Request) (*Content, error) {
	pin := request.Via.Sources[request.Name()]
	if ref, err := source.Reference(request.Name(), ""); err == nil && ref.ValidateReferenceAsDigest() == nil {
		pin = digest.Digest(ref.Reference)
	}
	if pin.Validate() != nil {
		return nil, message.NotFound(fmt.Errorf("the copy %s does not hold %s; copy the BOM again", request.Via, request.Source))
	}
	at := request.Via.location
	at.ref.Reference = pin.String()
	content, err := (&image{Fetcher: f, location: at, cachedOnly: request.CachedOnly}).open(ctx, "")
	if err != nil || source.Scheme(request.Source) == source.OCI {
		return content, err
	}
	return content.unpacked(request)
}

// imagePath returns the repository of an image's copy, below that of the BOM.
func imagePath(name string) string {
	repository, _ := images.Split(name)
	return strings.ToLower(strings.ReplaceAll(repository, ":", "-"))
}

// ImageName returns the name of a container image's copy, or "" if it has none that can be pulled.
func (c *Copy) ImageName(name string) string {
	if c.archive != "" || c.Images[name] == "" {
		return ""
	}
	_, version := images.Split(name)
	return c.ref.Registry + "/" + c.ref.Repository + "/" + imagePath(name) + version
}

// ChartRepository returns the address at which Helm finds the copy of a chart, or "" if it has none that can be pulled.
func (c *Copy) ChartRepository(chart addon.Chart) string {
	if c.archive != "" || c.Charts[chart.Reference()] == "" {
		return ""
	}
	return "oci://" + path.Dir(path.Join(c.ref.Registry, c.ref.Repository, imagePath(chart.Reference())))
}

// Registry returns the host of a copy that is no archive.
func (c *Copy) Registry() string { return c.ref.Registry }

// manifestOf returns the digest of a container image or a chart, or "".
func (c *Copy) manifestOf(name string) digest.Digest { return cmp.Or(c.Images[name], c.Charts[name]) }

// IsArchive reports whether the copy is a file.
func (c *Copy) IsArchive() bool { return c.archive != "" }
