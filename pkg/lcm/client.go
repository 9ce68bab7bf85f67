// Package lcm is the Go API of lcm: each command of the program is a method of [Client].
//
// A program that renders other people's templates should call [Isolate] at the top of main.
// Without it ytt runs in the program's own process, one pass at a time, with no limit on its time
// or memory.
package lcm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/cache"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// Isolate makes ytt run in child processes, each pass within 30 seconds and 1 GiB. Call it first in
// main: a child is a copy of the program, and in it Isolate does not return.
func Isolate() { ytt.Isolate() }

// Options configure a Client. The zero value behaves as the lcm program does, but prints nothing.
type Options struct {
	// BOM is a file, oci://REF or "builtin". The default is LCM_BOM, else the one that config.yaml
	// names, else bom.yaml in the config folder, else "builtin".
	BOM string
	// BOMKey is the path or PEM text of a public key with which cosign must have signed the BOM. The
	// default is LCM_BOM_KEY, else the verify of config.yaml.
	BOMKey string
	// CacheDir and ConfigDir default to LCM_CACHE_DIR and LCM_CONFIG_DIR, else to lcm/ in the user's folders.
	CacheDir, ConfigDir string
	// IgnoreEnvironment leaves LCM_BOM and LCM_BOM_KEY unread.
	IgnoreEnvironment bool
	// Offline forbids requests to registries and release servers.
	Offline bool
	// SkipRules names rules of validation to turn off, such as "network".
	SkipRules []string

	// Loaders read sources of the program's own schemes: the key "s3" serves s3://... They cannot
	// replace oci, http, https and builtin.
	Loaders map[string]Loader
	// Bundles are added to the BOM, each in the place of any entry of its name.
	Bundles []Bundle

	// Warn receives warnings, Step says what a long operation is doing, and Progress how far it has
	// come. One operation calls them one at a time. Each may be nil.
	Warn     func(message string)
	Step     func(message string)
	Progress func(task string, done, total int)
	// Wait, if not nil, is told of each change in what an operation waits for. Without it, Step gets a line for each subject.
	Wait func(message string)
	// Debug, if not nil, gets a line for each request, hit of the cache and pass, with its time and without secrets.
	Debug func(message string)
}

// A Loader returns the bundle or BOM at a source. Operations may call it concurrently.
type Loader = func(ctx context.Context, source string) (fs.FS, error)

// A Bundle is a provider that the program holds itself, such as an embed.FS.
type Bundle struct {
	Name, Version string
	Files         fs.FS
}

// memoryScheme is that of the sources of Options.Bundles.
const memoryScheme = "memory"

// A Client runs operations. It is safe for concurrent use. Each operation loads the BOM anew, wholly
// or not at all.
type Client struct {
	options Options
	config  *config.Config
	cache   cache.Cache
}

// New reads the user's config.yaml, and returns a Client.
func New(options Options) (*Client, error) {
	options.CacheDir = config.Dir(options.CacheDir, "LCM_CACHE_DIR", os.UserCacheDir)
	options.ConfigDir = config.Dir(options.ConfigDir, "LCM_CONFIG_DIR", os.UserConfigDir)
	if !options.IgnoreEnvironment {
		options.BOM = cmp.Or(options.BOM, os.Getenv("LCM_BOM"))
		options.BOMKey = cmp.Or(options.BOMKey, os.Getenv("LCM_BOM_KEY"))
	}
	if err := validate.CheckRules(options.SkipRules); err != nil {
		return nil, err
	}
	settings, err := config.Load(options.ConfigDir)
	if err != nil {
		return nil, publicError(err, new(message.Notifier))
	}
	options.BOM = cmp.Or(options.BOM, settings.BOM)
	options.Loaders, err = options.allLoaders()
	if err != nil {
		return nil, err
	}
	return &Client{options: options, config: settings, cache: cache.Cache{Dir: options.CacheDir}}, nil
}

// allLoaders checks the Loaders and Bundles, and returns the Loaders by lower-case scheme, with one more that serves the Bundles.
func (options Options) allLoaders() (map[string]Loader, error) {
	loaders, bundles := map[string]Loader{}, map[string]fs.FS{}
	loaders[memoryScheme] = func(_ context.Context, from string) (fs.FS, error) {
		if bundles[from] == nil {
			return nil, errors.New("the program holds no such bundle")
		}
		return bundles[from], nil
	}
	for scheme, loader := range options.Loaders {
		scheme = strings.ToLower(scheme)
		if source.IsRemote(scheme+"://") || scheme == source.Builtin || source.Scheme(scheme+"://") != scheme {
			return nil, fmt.Errorf("a loader cannot have the scheme %q", scheme)
		}
		loaders[scheme] = loader
	}
	for _, bundle := range options.Bundles {
		if err := label.Check(bundle.Name); err != nil {
			return nil, fmt.Errorf("bundle: %w", err)
		}
		if _, err := label.ParseVersion(bundle.Version); err != nil {
			return nil, fmt.Errorf("bundle: %w", err)
		}
		bundles[memoryScheme+"://"+bundle.Name] = bundle.Files
	}
	return loaders, nil
}

// userBOM returns the path of the user's own BOM, which may not exist, or "" without a config folder.
func (c *Client) userBOM() string {
	if c.options.ConfigDir == "" {
		return ""
	}
	return filepath.Join(c.options.ConfigDir, resolve.BOMFile)
}

// bomSource returns the BOM in use.
func (c *Client) bomSource() string {
	if c.options.BOM != "" {
		return c.options.BOM
	}
	if _, err := os.Lstat(c.userBOM()); err == nil {
		return c.userBOM()
	}
	return source.BuiltinBOM
}

// signersOf returns who must have signed a BOM. The signers that config.yaml names beside a BOM also hold for any other that can
// be signed, so that a file of the user's own can still be chosen.
func (c *Client) signersOf(bom string) fetch.Signers {
	if c.options.BOMKey != "" {
		return fetch.SignersOf(c.options.BOMKey, nil)
	}
	if c.config.BOM != "" && bom != c.config.BOM && !resolve.CanBeSigned(bom) {
		return ""
	}
	return fetch.SignersOf("", c.config.Verify)
}
