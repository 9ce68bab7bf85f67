package oci

import (
	"archive/tar"
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// FuzzFiles: no title, entry of an archive or raw layer gives a path outside the bundle.
func FuzzFiles(f *testing.F) {
	f.Add("a/metadata.yaml", "./a/.wh.b", byte(tar.TypeReg), []byte("text"))
	f.Add(`..\a`, "a/../../b", byte(tar.TypeSymlink), []byte{})
	f.Fuzz(func(t *testing.T, title, entry string, kind byte, raw []byte) {
		var archive bytes.Buffer
		if writer := tar.NewWriter(&archive); writer.WriteHeader(&tar.Header{Name: entry, Typeflag: kind}) != nil || writer.Close() != nil {
			return
		}
		titled := ocispec.Descriptor{Annotations: map[string]string{ocispec.AnnotationTitle: title}}
		manifest := ocispec.Manifest{Layers: []ocispec.Descriptor{titled, {}}}
		files, _ := Files(manifest, []fileset.File{fileset.Bytes(raw), fileset.Bytes(archive.Bytes())})
		for name := range files {
			if !filepath.IsLocal(name) || strings.Contains(name, `\`) {
				t.Fatalf("%q and %q give %q", title, entry, name)
			}
		}
	})
}
