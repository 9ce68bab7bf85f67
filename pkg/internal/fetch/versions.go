package fetch

import (
	"context"
	"errors"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
)

// ReleaseTags returns those of the project that a release belongs to.
func (f *Fetcher) ReleaseTags(ctx context.Context, address string) ([]string, error) {
	if f.Offline {
		return nil, errors.New("releases cannot be listed with --offline; name a version")
	}
	found, err := release.Parse(f.Config.Mirror(address))
	if err != nil {
		return nil, fmt.Errorf("%w; name a version", err)
	}
	found.Warn = f.Notify.Warnf
	return found.Tags(ctx, f.http)
}
