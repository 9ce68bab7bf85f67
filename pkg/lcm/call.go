package lcm

import (
	"context"
	"os"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/airgap"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/tkg"
)

// A call holds what lives as long as one call of the API. None of its fields changes.
type call struct {
	client  *Client
	inputs  generate.Inputs
	notify  *message.Notifier
	fetcher *fetch.Fetcher
	runner  *ytt.Runner
}

// A loader reads a call's values and overlays.
type loader = func() (generate.Inputs, error)

var noInputs loader = Values{}.load

// run calls do within a new call, and returns its error without secrets and in the API's terms.
func run[T any](c *Client, load loader, do func(*call) (T, error)) (result T, err error) {
	inputs, err := load()
	if err != nil {
		return result, publicError(err, new(message.Notifier))
	}
	notifier := &message.Notifier{
		OnWarning: c.options.Warn, OnStep: c.options.Step, OnProgress: c.options.Progress, OnWait: c.options.Wait, OnDebug: c.options.Debug,
	}
	inputs.Flags.WarnOfPairs(notifier)
	fetcher := fetch.New(fetch.Options{
		Config: c.config, Cache: c.cache, Notify: notifier, Offline: c.options.Offline, Loaders: c.options.Loaders,
	})
	defer fetcher.Close()
	runner := &ytt.Runner{Print: func(line string) { notifier.Stepf("%s", line) }, Redact: notifier.RedactTemplate, Debugf: notifier.Debugf}
	defer runner.Close()
	result, err = do(&call{client: c, inputs: inputs, notify: notifier, fetcher: fetcher, runner: runner})
	return result, publicError(err, notifier)
}

// perform is run for a call without a result.
func perform(c *Client, load loader, do func(*call) error) error {
	_, err := run(c, load, func(call *call) (struct{}, error) { return struct{}{}, do(call) })
	return err
}

// withBOM is run for a call on the BOM in use.
func withBOM[T any](ctx context.Context, c *Client, load loader, do func(*call, *generate.Generator) (T, error)) (T, error) {
	// An input may be a pipe that nobody writes to, so the context must be able to end the read.
	awaited := func() (generate.Inputs, error) { return syncx.Await(ctx, load) }
	return run(c, awaited, func(call *call) (result T, err error) {
		loaded, err := call.loadBOM(ctx)
		if err != nil {
			return result, err
		}
		return do(call, call.generator(loaded))
	})
}

// setting returns a value that says where a TKG BOM's images are. These also come from the environment.
func (c *call) setting(name string) string {
	value, _ := values.New(c.inputs.Flags, os.LookupEnv, c.inputs.Files, new(message.Notifier)).Lookup(name)
	return value.Text
}

func (c *call) bomLoader() resolve.Loader {
	return resolve.Loader{Fetcher: c.fetcher, Convert: tkg.Converter(c.setting)}
}

// loadBOM returns the BOM in use, with the program's own bundles.
func (c *call) loadBOM(ctx context.Context) (*resolve.BOM, error) {
	loaded, err := c.bomLoader().Load(ctx, c.client.bomSource(), c.client.signersOf(c.client.bomSource()))
	if err != nil {
		return nil, err
	}
	for _, own := range c.client.options.Bundles {
		entry := bom.Entry{Name: own.Name, Version: own.Version, Source: memoryScheme + "://" + own.Name}
		provider, err := resolve.NewProvider(c.fetcher, entry, "")
		if err != nil {
			return nil, err
		}
		provider.Origin = "program"
		loaded.Copy = nil
		loaded = loaded.With(provider)
	}
	return loaded, nil
}

func (c *call) generator(loaded *resolve.BOM) *generate.Generator {
	return generate.New(render.Options{
		BOM: loaded, Runner: c.runner, Cache: c.client.cache, Notify: c.notify, MirrorImage: c.client.config.ImageMirror,
		RenameImage: airgap.ImageRenamer(loaded, c.client.config, c.notify), Adapter: tkg.Adapter(c.notify),
		Registries: airgap.Registries(loaded, c.client.config),
	}, c.client.options.SkipRules)
}

// convertAll converts each item, and gives an empty list, never nil, for none.
func convertAll[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
