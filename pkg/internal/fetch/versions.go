package fetch

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// ReleaseTags returns the tags of all published releases of the project that a release belongs to.
func (f *Fetcher) ReleaseTags(ctx context.Context, address string) ([]string, error) {
	if f.Offline {
		return nil, message.WithHint(errors.New("releases cannot be listed offline"), message.Hint{
			CommandLine: "name a version, or leave out --offline",
			API:         "name a version, or leave Options.Offline false",
		})
	}
	found, err := release.Parse(f.Config.Mirror(address))
	if err != nil {
		return nil, fmt.Errorf("%w; name a version", err)
	}
	found.Warn = f.Notify.Warnf
	return found.Tags(ctx, f.http)
}

// Tags lists the tags of an image's repository, or of a release's project.
func (f *Fetcher) Tags(ctx context.Context, place string) (tags []string, err error) {
	place, _ = source.Unpin(place)
	mirrored := f.Config.Mirror(place)
	if source.Scheme(mirrored) != source.OCI {
		return f.ReleaseTags(ctx, place)
	}
	ref, err := source.Reference(mirrored, "latest")
	if err != nil {
		return nil, err
	}
	repository, err := f.repository(ref)
	if err != nil {
		return nil, err
	}
	err = repository.Tags(ctx, "", func(page []string) error {
		for _, tag := range page {
			// A tag cannot hold the plus of a version.
			tags = append(tags, strings.ReplaceAll(tag, "_", "+"))
		}
		if len(tags) > maxTags {
			return fmt.Errorf("it has more tags than the limit of %d", maxTags)
		}
		return nil
	})
	ref.Reference = ""
	return tags, explainRegistry(ref, err)
}

const maxTags = 100_000

// WithTag returns the source of another version of an image or a release.
func WithTag(place, tag string) (string, error) {
	if source.Scheme(place) == source.OCI {
		ref, err := source.Reference(place, "latest")
		return fmt.Sprintf("oci://%s/%s:%s", ref.Registry, ref.Repository, source.Tag(tag)), err
	}
	found, err := release.Parse(place)
	if err != nil {
		return "", err
	}
	return found.Page(tag), nil
}
