package catalog

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/label"
	"github.com/capi-lcm/lcm/pkg/internal/source"
)

// guess returns the name and version that a source ends in, as NAME/VERSION or NAME:VERSION.
// Each is "" where it is not valid.
func guess(from string) (name, version string) {
	switch source.Scheme(from) {
	case "":
		from, _ = filepath.Abs(from)
		from = filepath.ToSlash(from)
	case source.OCI:
		from, _, _ = strings.Cut(from, "@")
		from = strings.NewReplacer(":", "/", "_", "+").Replace(from)
	}
	name, version = path.Base(path.Dir(from)), path.Base(from)
	if _, err := label.ParseVersion(version); err != nil {
		return "", ""
	}
	if label.Check(name) != nil {
		name = ""
	}
	return name, version
}
