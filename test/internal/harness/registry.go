package harness

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
)

// A Fault answers a request in place of the registry, to which it may pass it on.
type Fault func(w http.ResponseWriter, r *http.Request, registry http.Handler)

// A Registry is an OCI registry in this process that records its requests.
type Registry struct {
	*httptest.Server
	Host string

	mu       sync.Mutex
	requests []string
	fault    Fault
}

// NewRegistry starts a registry. The caller closes it.
func NewRegistry() *Registry {
	r := &Registry{}
	inner := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		r.requests = append(r.requests, request.Method+" "+request.URL.Path)
		fault := r.fault
		r.mu.Unlock()
		if fault != nil {
			fault(w, request, inner)
			return
		}
		inner.ServeHTTP(w, request)
	}))
	r.Host = strings.TrimPrefix(r.URL, "http://")
	return r
}

// StartRegistry starts a registry that ends with the test.
func StartRegistry(t testing.TB) *Registry {
	r := NewRegistry()
	t.Cleanup(r.Close)
	return r
}

// Requests returns the requests since the last call, each as METHOD PATH.
func (r *Registry) Requests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests := r.requests
	r.requests = nil
	return requests
}

// Inject sets the fault for later requests; nil removes it.
func (r *Registry) Inject(fault Fault) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = fault
}

// A Layer is one layer of an image that a test builds.
type Layer struct {
	MediaType, Title string
	Data             []byte
	Annotations      map[string]string
}

// Repository returns a client for HOST/REPOSITORY:TAG on a plain HTTP registry.
func Repository(t testing.TB, reference string) *remote.Repository {
	repository := Must(remote.NewRepository(reference))(t)
	repository.PlainHTTP = true
	return repository
}

// PushImage publishes layers as other tools would, to HOST/REPOSITORY:TAG.
func PushImage(t testing.TB, reference string, layers ...Layer) ocispec.Descriptor {
	t.Helper()
	repository := Repository(t, reference)
	upload := func(layer Layer) ocispec.Descriptor {
		descriptor := content.NewDescriptorFromBytes(layer.MediaType, layer.Data)
		Check(t, repository.Blobs().Push(t.Context(), descriptor, bytes.NewReader(layer.Data)))
		if descriptor.Annotations = layer.Annotations; layer.Title != "" {
			descriptor.Annotations = map[string]string{ocispec.AnnotationTitle: layer.Title}
		}
		return descriptor
	}
	manifest := ocispec.Manifest{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest,
		Config: upload(Layer{MediaType: ocispec.MediaTypeImageConfig, Data: []byte("{}")})}
	for _, layer := range layers {
		manifest.Layers = append(manifest.Layers, upload(layer))
	}
	return PushManifest(t, reference, manifest.MediaType, manifest)
}

// PushIndex publishes an index of manifests that are in the repository.
func PushIndex(t testing.TB, reference string, manifests ...ocispec.Descriptor) ocispec.Descriptor {
	index := ocispec.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex, Manifests: manifests}
	return PushManifest(t, reference, index.MediaType, index)
}

// PushManifest publishes a manifest or an index as it is.
func PushManifest[T ocispec.Manifest | ocispec.Index](t testing.TB, reference, mediaType string, manifest T) ocispec.Descriptor {
	t.Helper()
	data := Must(json.Marshal(manifest))(t)
	descriptor := content.NewDescriptorFromBytes(mediaType, data)
	repository := Repository(t, reference)
	Check(t, repository.PushReference(t.Context(), descriptor, bytes.NewReader(data), repository.Reference.Reference))
	return descriptor
}

// Tar archives names and contents in turn. A content of "-> TARGET" makes a link.
func Tar(t testing.TB, namesAndContents ...string) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for i := 0; i < len(namesAndContents); i += 2 {
		name, body := namesAndContents[i], namesAndContents[i+1]
		header := &tar.Header{Name: name, Mode: 0o644, Size: int64(len(body))}
		if target, isLink := strings.CutPrefix(body, "-> "); isLink {
			header.Typeflag, header.Linkname, header.Size, body = tar.TypeSymlink, target, 0, ""
		}
		Check(t, archive.WriteHeader(header))
		Must(io.WriteString(archive, body))(t)
	}
	Check(t, archive.Close())
	return out.Bytes()
}

// Gzip compresses data.
func Gzip(t testing.TB, data []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	Must(writer.Write(data))(t)
	Check(t, writer.Close())
	return out.Bytes()
}
