package fetch

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// named downloads one file by its name, which takes no request to the API.
func (r *remoteRelease) named(ctx context.Context, name string) (fileset.File, error) {
	if r.request.CachedOnly || !r.ServesByName() || !release.IsYAML(name) {
		return fileset.File{}, errors.ErrUnsupported
	}
	files, err := r.releases.Get(r.place+" "+name, func() (fileset.Set, error) { return r.download(ctx, []release.Asset{r.Named(name)}) })
	return files[name], err
}

// listingByName returns the listing of the files that the request names, if it has the request's pin. Otherwise it returns nil.
func (r *remoteRelease) listingByName(ctx context.Context) []byte {
	names := strings.Fields(r.request.Names)
	if len(names) == 0 || len(names) > fileset.MaxFiles {
		return nil
	}
	// A private release answers only through the API, which one request shows.
	if _, err := r.named(ctx, names[0]); err != nil {
		return nil
	}
	found, err := syncx.Map(releaseDownloads, names, func(name string) (fileset.File, error) { return r.named(ctx, name) })
	if err != nil {
		return nil
	}
	files := fileset.Set{}
	for i, name := range names {
		files[name] = found[i]
	}
	if listing, err := files.Listing(); err == nil && digest.FromBytes(listing) == r.request.Digest {
		return listing
	}
	return nil
}

// openPartly returns the content of a release whose files cannot be listed for now.
func (r *remoteRelease) openPartly(ctx context.Context, cause error) (*Content, error) {
	seek := func(names ...string) (fileset.Set, error) {
		found, errs := syncx.Each(releaseDownloads, names, func(name string) (fileset.File, error) { return r.named(ctx, name) })
		files := fileset.Set{}
		for i, err := range errs {
			switch {
			case err == nil:
				files[names[i]] = found[i]
			case !release.IsNotFound(err) && !errors.Is(err, errors.ErrUnsupported):
				return nil, cause
			}
		}
		return files, nil
	}
	files, err := seek("provider.yaml", "metadata.yaml", "cert-manager.yaml", "cluster-template.yaml")
	if err != nil || len(files) == 0 {
		return nil, cause
	}
	r.Notify.Warnf("%s; going on with the files that lcm can ask for by name", message.ForCommandLine(cause))
	return &Content{
		Files: func() (fileset.Set, error) { return files, nil }, Seek: seek,
		Incomplete: fmt.Errorf("%w; this command needs the list of all its files", cause),
	}, nil
}
