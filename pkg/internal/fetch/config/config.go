// Package config reads the user's config.yaml and finds lcm's folders.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// Config is config.yaml.
type Config struct {
	// BOM is the one to use where none is named, and Verify says who must have signed it.
	BOM    string      `yaml:"bom"`
	Verify *bom.Verify `yaml:"verify"`
	// TrustedRoot is the path of a Sigstore's trusted_root.json, which replaces that of the public one.
	TrustedRoot string `yaml:"trustedRoot"`

	Registries []Registry `yaml:"registries"`
	Mirrors    []Mirror   `yaml:"mirrors"`
	// StallTimeout ends a transfer on which no byte has moved for so long.
	StallTimeout time.Duration `yaml:"stallTimeout"`

	// trusted maps hosts to the TLS that Trusting gave them.
	trusted map[string]TLS
}

// A Registry says how to reach one host.
type Registry struct {
	Host      string `yaml:"host"`
	PlainHTTP *bool  `yaml:"plainHTTP"`
	CAFile    string `yaml:"caFile"`
}

// TLS says which certificates a host may show, beside those of the system's authorities.
type TLS struct {
	// CAFile is a path, and CA is PEM text.
	CAFile, CA string
	SkipVerify bool
}

// A Mirror replaces a prefix of sources.
type Mirror struct {
	From string `yaml:"from"`
	To   string `yaml:"to"`
}

// Dir returns chosen, else the environment variable, else lcm/ in the user's folder, else "".
func Dir(chosen, variable string, userDir func() (string, error)) string {
	if chosen != "" {
		return chosen
	}
	if dir := os.Getenv(variable); dir != "" {
		return dir
	}
	if dir, err := userDir(); err == nil {
		return filepath.Join(dir, "lcm")
	}
	return ""
}

// Load reads config.yaml in dir. A missing file is an empty one.
func Load(dir string) (*Config, error) {
	config := &Config{StallTimeout: 30 * time.Second}
	if dir == "" {
		return config, nil
	}
	file := filepath.Join(dir, "config.yaml")
	data, err := fileset.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	}
	if err != nil {
		return nil, err
	}
	root, err := yamldoc.One(file, data)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(yamldoc.Decode(file, root, config), yamldoc.RefuseEmpty(file, root, "verify", "trustedRoot")); err != nil {
		return nil, err
	}
	if err := config.complete(dir); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return config, nil
}

func (c *Config) complete(dir string) error {
	if c.StallTimeout <= 0 {
		return errors.New("stallTimeout must be a duration such as 30s")
	}
	paths := []*string{&c.BOM, &c.TrustedRoot}
	for i := 0; c.Verify != nil && i < len(c.Verify.Keys); i++ {
		paths = append(paths, &c.Verify.Keys[i])
	}
	for _, path := range paths {
		if *path != "" && *path != source.BuiltinBOM && !source.IsPEM(*path) {
			*path, _ = source.Resolve(dir, *path) // it fails only without a folder
		}
	}
	for i, registry := range c.Registries {
		if registry.Host == "" || strings.Contains(registry.Host, "/") {
			return fmt.Errorf("registries[%d]: host must be HOST or HOST:PORT", i)
		}
		if registry.CAFile != "" && !filepath.IsAbs(registry.CAFile) {
			c.Registries[i].CAFile = filepath.Join(dir, registry.CAFile)
		}
	}
	for i, mirror := range c.Mirrors {
		if mirror.From == "" || mirror.To == "" {
			return fmt.Errorf("mirrors[%d] needs both from and to", i)
		}
		if err := source.CheckSecretless(mirror.To); err != nil {
			return fmt.Errorf("mirrors[%d]: %w", i, err)
		}
		// What follows a slash in From needs a separator in To as well: a slash, unless To ends in one such as a tag's colon.
		if strings.HasSuffix(mirror.From, "/") && !strings.ContainsAny(mirror.To[len(mirror.To)-1:], `/\:-_`) {
			mirror.To += "/"
			c.Mirrors[i].To = mirror.To
		}
		if strings.HasPrefix(mirror.To, ".") {
			c.Mirrors[i].To = dir + string(filepath.Separator) + mirror.To
		}
	}
	return nil
}

// Mirror returns the place from which a source is really read. The longest prefix wins. A mirror
// written without schemes applies to oci:// sources.
func (c *Config) Mirror(from string) string {
	result, longest := from, 0
	for _, mirror := range c.Mirrors {
		if source.Scheme(from) == source.OCI && source.IsPath(mirror.From) {
			mirror.From = "oci://" + mirror.From
			if source.IsPath(mirror.To) && !filepath.IsAbs(mirror.To) {
				mirror.To = "oci://" + mirror.To
			}
		}
		if rest, ok := strings.CutPrefix(from, mirror.From); ok && len(mirror.From) > longest && wholeHost(mirror.From, rest) {
			if strings.HasSuffix(mirror.To, "/") {
				rest = strings.TrimPrefix(rest, "/")
			}
			result, longest = mirror.To+rest, len(mirror.From)
		}
	}
	return result
}

// ImageMirror returns the name that a container image has behind a mirror written without schemes, or "".
func (c *Config) ImageMirror(image string) string {
	hasScheme := func(mirror Mirror) bool { return !source.IsPath(mirror.From) }
	bare := Config{Mirrors: slices.DeleteFunc(slices.Clone(c.Mirrors), hasScheme)}
	if scheme, mirrored := source.Split(bare.Mirror("oci://" + image)); scheme == source.OCI && mirrored != image {
		return mirrored
	}
	return ""
}

// wholeHost keeps the prefix oci://a.example from matching the host a.example.org.
func wholeHost(prefix, rest string) bool {
	_, location := source.Split(prefix)
	return location == "" || strings.Contains(location, "/") || rest == "" || rest[0] == '/'
}

// Trusting returns the settings with an addition to what the file says of a host's certificate.
func (c *Config) Trusting(host string, trust TLS) *Config {
	extended := *c
	extended.trusted = map[string]TLS{}
	maps.Copy(extended.trusted, c.trusted)
	extended.trusted[host] = trust
	return &extended
}

// TLS returns how to check a host's certificate.
func (c *Config) TLS(host string) TLS {
	settings := c.trusted[host]
	settings.CAFile = c.registry(host).CAFile
	return settings
}

func (c *Config) registry(host string) Registry {
	for _, registry := range c.Registries {
		if strings.EqualFold(registry.Host, host) {
			return registry
		}
	}
	return Registry{Host: host}
}

// Plain reports whether a registry speaks HTTP without TLS.
func (c *Config) Plain(host string) bool {
	if plain := c.registry(host).PlainHTTP; plain != nil {
		return *plain
	}
	return c.TLS(host) == TLS{} && IsLoopback(host)
}

// IsLoopback reports whether HOST or HOST:PORT is this machine.
func IsLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
