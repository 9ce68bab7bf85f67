// Package fetch reads bundles and BOMs from their sources, through the cache.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"sync/atomic"

	ocilayout "oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/cache"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/signature"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/transport"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// ErrNotCached says that content would take a request where none may be made.
var ErrNotCached = errors.New("not in the cache")

// Options configure a Fetcher.
type Options struct {
	Config  *config.Config
	Cache   cache.Cache
	Notify  *message.Notifier
	Offline bool
	// Loaders read the schemes that a host program adds.
	Loaders map[string]func(ctx context.Context, source string) (fs.FS, error)
}

// A Fetcher serves one operation: it resolves each source once, however often it is asked. Its
// settings never change; Strict and Trusting return another Fetcher on the same connections.
type Fetcher struct {
	Options
	// strict refuses a stale answer from the cache, and a cache that cannot be written.
	strict bool
	// updating asks github.com again even within the hour for which its answer to an anonymous request otherwise stands.
	updating bool

	pool     *transport.Pool
	http     *http.Client
	registry *auth.Client

	opened       syncx.Memo[Request, *Content]
	releases     syncx.Memo[string, fileset.Set]
	archives     syncx.Memo[string, *ocilayout.ReadOnlyStore]
	uploads      syncx.Memo[string, *upload]
	trusting     syncx.Memo[hostTrust, *Fetcher]
	roots        syncx.Memo[rootRequest, *signature.Root]
	done, wanted atomic.Int64

	// sigstore returns the public one's repository.
	sigstore func() signature.Repository
	// usedRoot is shared with the Fetchers that are made from this one.
	usedRoot *atomic.Pointer[[]byte]
}

type hostTrust struct {
	host  string
	trust config.TLS
}

// New returns a Fetcher, which the caller closes.
func New(options Options) *Fetcher {
	f := &Fetcher{Options: options, pool: transport.NewPool(options.Config.StallTimeout)}
	f.sigstore, f.usedRoot = signature.Public, new(atomic.Pointer[[]byte])
	f.http = f.pool.Client(options.Config, options.Notify)
	f.registry = &auth.Client{Client: f.http, Cache: auth.NewCache(), Credential: dockerCredentials(options.Notify)}
	f.registry.SetUserAgent("lcm")
	return f
}

// Close drops the connections that the Fetcher, and those made from it, left open.
func (f *Fetcher) Close() { f.pool.Close() }

// Strict returns a Fetcher for pinning and for filling the cache: it does not fall back to the cache when a
// server is unavailable, verifies all that the cache has, and fails where it cannot write there.
func (f *Fetcher) Strict() *Fetcher { return f.derive(f.Config, true) }

// Updating returns a Strict Fetcher for moving pins, which does not reuse a recent answer of github.com either.
func (f *Fetcher) Updating() *Fetcher {
	derived := f.Strict()
	derived.updating = true
	return derived
}

// Trusting returns a Fetcher that also accepts other certificates from one host.
func (f *Fetcher) Trusting(host string, trust config.TLS) *Fetcher {
	if known := f.Config.TLS(host); known.CA == trust.CA && known.SkipVerify == trust.SkipVerify {
		return f
	}
	derived, _ := f.trusting.Get(hostTrust{host, trust}, func() (*Fetcher, error) { // this cannot fail
		return f.derive(f.Config.Trusting(host, trust), f.strict), nil
	})
	return derived
}

func (f *Fetcher) derive(settings *config.Config, strict bool) *Fetcher {
	derived := &Fetcher{Options: f.Options, strict: strict, updating: f.updating, pool: f.pool, sigstore: f.sigstore, usedRoot: f.usedRoot}
	derived.Config = settings
	derived.http = f.pool.Client(settings, f.Notify)
	derived.registry = new(*f.registry)
	derived.registry.Client = derived.http
	return derived
}

// stored decides what a failed write to the cache means: the content is in memory, so most
// operations can go on.
func (f *Fetcher) stored(err error) error {
	if err == nil || f.strict {
		return err
	}
	f.Notify.Warnf("%v; going on without it", err)
	return nil
}

func notCached(place string) error {
	return fmt.Errorf("%s: %w; run `lcm provider pull` while online", place, ErrNotCached)
}
