package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/signature"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

const (
	// RootSource names a snapshot of Sigstore's public root, in the cache and in a copy. There it is the file rootFile.
	RootSource = source.Copied + "://sigstore/trusted-root"
	rootFile   = "snapshot.json"
)

type rootRequest struct {
	via   *Copy
	fresh bool
}

// trustedRoot returns the root of config.yaml, else the public one: from the copy, else from the cache unless it must be
// fresh, else from its server. The server is never asked on behalf of a copy that has the root.
func (f *Fetcher) trustedRoot(ctx context.Context, via *Copy, fresh bool) (*signature.Root, error) {
	return f.roots.Get(rootRequest{via, fresh}, func() (*signature.Root, error) {
		if f.Config.TrustedRoot != "" {
			return readRoot(f.Config.TrustedRoot)
		}
		data, err := f.rootSnapshot(ctx, via, fresh && !f.Offline)
		var snapshot signature.Snapshot
		if err == nil {
			err = json.Unmarshal(data, &snapshot)
		}
		var root *signature.Root
		if err == nil {
			root, err = f.sigstore().RootIn(snapshot)
		}
		if err != nil {
			return nil, fmt.Errorf("the trusted root of Sigstore: %w; trustedRoot in config.yaml can name a file in its place", err)
		}
		f.usedRoot.Store(&data)
		return root, nil
	})
}

func readRoot(file string) (*signature.Root, error) {
	data, err := fileset.ReadFile(file)
	if err == nil {
		data, err = fileset.DecodeText(file, data)
	}
	if err != nil {
		return nil, fmt.Errorf("trustedRoot: %w", err)
	}
	root, err := signature.ParseRoot(data)
	if err != nil {
		return nil, fmt.Errorf("trustedRoot: %s: %w", file, err)
	}
	return root, nil
}

func (f *Fetcher) rootSnapshot(ctx context.Context, via *Copy, fresh bool) ([]byte, error) {
	if via != nil && via.Sources[RootSource] != "" {
		files, err := f.Files(ctx, Request{Source: RootSource, Via: via})
		if err != nil {
			return nil, err
		}
		return files.Read(rootFile)
	}
	if data, ok := f.Cache.Get(RootSource); ok && !fresh {
		return data, nil
	}
	snapshot, err := f.sigstore().Download(func(address string) ([]byte, error) {
		parsed, err := url.Parse(address)
		if err != nil {
			return nil, err
		}
		data, err := f.get(ctx, parsed, "")
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return data, err
	})
	if err != nil {
		return nil, err
	}
	data, _ := json.Marshal(snapshot) // it is bytes and text
	return data, f.stored(f.Cache.Put(RootSource, data))
}

// UsedRoot returns the snapshot of the public root with which a signature was checked, as a copy holds it, or nil.
func (f *Fetcher) UsedRoot() fileset.Set {
	if data := f.usedRoot.Load(); data != nil {
		return fileset.Set{rootFile: fileset.Bytes(*data)}
	}
	return nil
}
