package lcm

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/scaffold"
)

// InitBundle writes a small, working infrastructure or overlay bundle to a new or empty folder, and
// returns the provider's name. The name defaults to the folder's, and the version to v0.1.0.
func (c *Client) InitBundle(dir, name, version string) (string, error) {
	if name == "" {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return "", err
		}
		name = strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(filepath.Base(absolute)))
	}
	if label.TypeOf(name) == "" {
		name = string(label.Infrastructure) + "-" + name
	}
	files, err := scaffold.New(name, cmp.Or(version, "v0.1.0"))
	if err != nil {
		return "", publicError(err)
	}
	return name, files.WriteTo(context.Background(), dir)
}
