// Package cache keeps fetched content on disk.
//
// Blobs are named by their digest, written by rename and verified on every read, so processes
// share them without locks, and a damaged one only counts as missing. Refs map a name to a blob.
package cache

import (
	_ "crypto/sha256" // go-digest needs the algorithms linked in
	_ "crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// A Cache is a folder. One with an empty name holds nothing and takes nothing.
type Cache struct {
	Dir string
	// Used, if not nil, gets the digest of each blob that is asked for.
	Used *sync.Map
}

// A Ref names a blob: the last known content of a source, or something derived from other blobs.
type Ref struct {
	Name   string        `json:"name"`
	Digest digest.Digest `json:"digest"`
}

// touchAfter is how stale a file's time may get before a use renews it.
const touchAfter = time.Hour

func (c Cache) blobPath(d digest.Digest) string {
	return filepath.Join(c.Dir, "blobs", d.Algorithm().String(), d.Encoded())
}

func (c Cache) refPath(name string) string {
	return filepath.Join(c.Dir, "refs", digest.FromString(name).Encoded())
}

// Size returns a blob's size on disk without reading it, and marks the blob as used.
func (c Cache) Size(d digest.Digest) (int64, bool) {
	if c.Dir == "" || d.Validate() != nil {
		return 0, false
	}
	if c.Used != nil {
		c.Used.Store(d, true)
	}
	info, err := os.Stat(c.blobPath(d))
	if err != nil {
		return 0, false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > touchAfter {
		_ = os.Chtimes(c.blobPath(d), now, now) // a read-only cache still serves
	}
	return info.Size(), true
}

// Blob returns the content with a digest, if the cache holds it whole.
func (c Cache) Blob(d digest.Digest) ([]byte, bool) {
	if size, ok := c.Size(d); !ok || size > fileset.MaxSize {
		return nil, false
	}
	data, err := os.ReadFile(c.blobPath(d))
	if err != nil || d.Algorithm().FromBytes(data) != d {
		return nil, false
	}
	return data, true
}

// PutBlob stores data, whose digest the caller has verified.
func (c Cache) PutBlob(d digest.Digest, data []byte) error {
	return c.write(c.blobPath(d), data)
}

// Resolve returns the digest that a name last had.
func (c Cache) Resolve(name string) (digest.Digest, bool) {
	if c.Dir == "" {
		return "", false
	}
	ref, ok := c.readRef(c.refPath(name))
	return ref.Digest, ok
}

func (c Cache) readRef(path string) (Ref, bool) {
	var ref Ref
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &ref) != nil || ref.Digest.Validate() != nil || c.refPath(ref.Name) != path {
		return Ref{}, false
	}
	return ref, true
}

// PutRef points a name at a digest.
func (c Cache) PutRef(name string, d digest.Digest) error {
	if current, ok := c.Resolve(name); ok && current == d {
		return nil
	}
	data, err := json.Marshal(Ref{Name: name, Digest: d})
	if err != nil {
		return err
	}
	return c.write(c.refPath(name), data)
}

// Age returns how long ago a name got its digest, or was renewed.
func (c Cache) Age(name string) time.Duration {
	info, err := os.Stat(c.refPath(name))
	if err != nil {
		return math.MaxInt64
	}
	return time.Since(info.ModTime())
}

// Renew notes that a name still has its digest.
func (c Cache) Renew(name string) {
	_ = os.Chtimes(c.refPath(name), time.Now(), time.Now()) // without it, the server is only asked again sooner
}

// Get returns the blob that a name points at.
func (c Cache) Get(name string) ([]byte, bool) {
	d, ok := c.Resolve(name)
	if !ok {
		return nil, false
	}
	return c.Blob(d)
}

// Put stores data under a name.
func (c Cache) Put(name string, data []byte) error {
	d := digest.FromBytes(data)
	if err := c.PutBlob(d, data); err != nil {
		return err
	}
	return c.PutRef(name, d)
}

func (c Cache) write(path string, data []byte) error {
	if c.Dir == "" {
		return errors.New("there is no cache folder; set HOME or LCM_CACHE_DIR")
	}
	err := fileset.Replace(path, data, 0o644)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		// Without the temporary name, one cause is one message.
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write to the cache %s: %w", c.Dir, err)
	}
	return nil
}
