package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// failed checks that err holds the text want, or is nil for "", and reports whether there was an error.
func failed(t *testing.T, err error, want string) bool {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
	return err != nil
}

func TestChoose(t *testing.T) {
	t.Parallel()
	platform := func(os, architecture string) ocispec.Descriptor {
		return ocispec.Descriptor{Platform: &ocispec.Platform{OS: os, Architecture: architecture}}
	}
	amd, arm, unknown := platform("linux", "amd64"), platform("linux", "arm64"), platform("unknown", "unknown")
	attestation := ocispec.Descriptor{Annotations: map[string]string{attestationAnnotation: "attestation-manifest"}}
	for name, test := range map[string]struct {
		entries []ocispec.Descriptor
		want    int64
		wantErr string
	}{
		"a bundle before an image": {entries: []ocispec.Descriptor{amd, {ArtifactType: BundleType}}, want: 1},
		"amd64 before others":      {entries: []ocispec.Descriptor{arm, amd, {}}, want: 1},
		"the first of equals":      {entries: []ocispec.Descriptor{unknown, {}, arm}, want: 1},
		"unknown as a last resort": {entries: []ocispec.Descriptor{attestation, unknown}, want: 1},
		"only attestations":        {entries: []ocispec.Descriptor{attestation}, wantErr: "holds no artifact"},
		"empty":                    {wantErr: "holds no artifact"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for i := range test.entries {
				test.entries[i].Size = int64(i)
			}
			got, err := Choose(test.entries)
			if !failed(t, err, test.wantErr) && got.Size != test.want {
				t.Errorf("got entry %d, want %d", got.Size, test.want)
			}
		})
	}
}

func TestCheckLayers(t *testing.T) {
	t.Parallel()
	sum := digest.FromString("a")
	for name, test := range map[string]struct {
		artifactType, title string
		digest              digest.Digest
		size                int64
		wantErr             string
	}{
		"a file at the limit":       {BundleType, "a", sum, fileset.MaxFileSize, ""},
		"a file past the limit":     {BundleType, "a", sum, fileset.MaxFileSize + 1, "a is larger than the limit of 64 MiB"},
		"YAML is never an archive":  {"", "a.yaml", sum, fileset.MaxFileSize + 1, "a.yaml is larger"},
		"an archive at the limit":   {"", "", sum, fileset.MaxSize, ""},
		"an archive past the limit": {"", "", sum, fileset.MaxSize + 1, "limit of 256 MiB a bundle"},
		"a negative size":           {"", "", sum, -1, sum.String()},
		"a malformed digest":        {"", "a", "sha256:short", 1, `layer "sha256:short"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			annotations := map[string]string{ocispec.AnnotationTitle: test.title}
			layer := ocispec.Descriptor{Digest: test.digest, Size: test.size, Annotations: annotations}
			failed(t, CheckLayers(ocispec.Manifest{ArtifactType: test.artifactType, Layers: []ocispec.Descriptor{layer}}), test.wantErr)
		})
	}
}

type testLayer struct{ title, data string }

// tarLayer returns an archive of NAME=TEXT files and NAME->TARGET links.
func tarLayer(t *testing.T, entries ...string) testLayer {
	t.Helper()
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, entry := range entries {
		name, text, _ := strings.Cut(entry, "=")
		header := &tar.Header{Name: name, Size: int64(len(text))}
		if link, target, isLink := strings.Cut(entry, "->"); isLink {
			header = &tar.Header{Name: link, Linkname: target, Typeflag: tar.TypeSymlink}
		}
		if err := writer.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
		if _, err := writer.Write([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return testLayer{data: out.String()}
}

func gzipped(t *testing.T, layer testLayer) testLayer {
	t.Helper()
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := writer.Write([]byte(layer.data))
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return testLayer{data: out.String()}
}

func TestFiles(t *testing.T) {
	t.Parallel()
	type layers = []testLayer
	type texts = map[string]string
	lower := tarLayer(t, "a=1", "d/b=1")
	for name, test := range map[string]struct {
		artifactType string
		layers       layers
		want         texts
		wantErr      string
	}{
		"titled layers":            {layers: layers{{"./a", "1"}, {".hidden", "2"}, {"", "3"}}, want: texts{"a": "1"}},
		"gzip":                     {layers: layers{gzipped(t, lower)}, want: texts{"a": "1", "d/b": "1"}},
		"a later layer wins":       {layers: layers{lower, tarLayer(t, "a=2")}, want: texts{"a": "2", "d/b": "1"}},
		"a file's whiteout":        {layers: layers{lower, tarLayer(t, ".wh.a")}, want: texts{"d/b": "1"}},
		"a folder's whiteout":      {layers: layers{lower, tarLayer(t, ".wh.d")}, want: texts{"a": "1"}},
		"an opaque whiteout":       {layers: layers{lower, tarLayer(t, "d/c=2", "d/.wh..wh..opq")}, want: texts{"a": "1", "d/c": "2"}},
		"enclosing folders go":     {layers: layers{tarLayer(t, "x/y/metadata.yaml=1")}, want: texts{"metadata.yaml": "1"}},
		"a bundle's folder stays":  {layers: layers{tarLayer(t, "plans/a/schema.yaml=1")}, want: texts{"plans/a/schema.yaml": "1"}},
		"lcm's layers stay packed": {artifactType: BundleType, layers: layers{{"a.tar", lower.data}}, want: texts{"a.tar": lower.data}},
		"a path outside":           {layers: layers{tarLayer(t, "../a=1")}, wantErr: `layer 1: path "../a" leads outside`},
		"a link":                   {layers: layers{tarLayer(t, "a->b")}, wantErr: `"a" is a link`},
		"a title of a folder":      {layers: layers{{".", "1"}}, wantErr: "is not a file's name"},
		"a truncated archive":      {layers: layers{{"", lower.data[:512]}}, wantErr: "damaged archive: a:"},
		"no files":                 {layers: layers{{"", "text"}}, wantErr: "holds no files: it has 1 layer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			manifest := ocispec.Manifest{ArtifactType: test.artifactType}
			var blobs []fileset.File
			for _, layer := range test.layers {
				annotations := map[string]string{ocispec.AnnotationTitle: layer.title}
				manifest.Layers = append(manifest.Layers, ocispec.Descriptor{Annotations: annotations})
				blobs = append(blobs, fileset.Bytes([]byte(layer.data)))
			}
			files, err := Files(manifest, blobs)
			if failed(t, err, test.wantErr) {
				return
			}
			got := texts{}
			for name, file := range files {
				data, _ := file.Read() // the files are in memory
				got[name] = string(data)
			}
			if !maps.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
