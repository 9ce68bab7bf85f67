package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/transport"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// errAltered says that downloaded bytes are not the ones that were asked for.
var errAltered = errors.New("the content does not match its digest")

// transfers is how often a download is tried that breaks off or arrives altered.
const transfers = 3

// An opener starts a download, and returns the digest that its bytes must have, or "".
type opener func() (digest.Digest, io.ReadCloser, error)

// download reads and verifies a whole stream of up to limit bytes.
func download(limit int64, open opener) (data []byte, err error) {
	for range transfers {
		data, err = readOnce(limit, open)
		// A request that got no answer was already retried by the transport.
		_, unanswered := errors.AsType[*url.Error](err)
		mayRetry := transport.Dropped(err) || errors.Is(err, errAltered)
		if unanswered || !mayRetry {
			break
		}
	}
	return data, err
}

func readOnce(limit int64, open opener) ([]byte, error) {
	want, body, err := open()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	switch {
	case err != nil:
		return nil, err
	case int64(len(data)) > limit:
		return nil, fmt.Errorf("the server sent more than the expected %d bytes", limit)
	case want != "" && want.Algorithm().FromBytes(data) != want:
		return nil, fmt.Errorf("%w %s", errAltered, want)
	}
	return data, nil
}

// cached returns a file that is read from the cache, and downloaded again when it is missing or damaged there.
func (f *Fetcher) cached(d digest.Digest, size int64, get func() ([]byte, error)) fileset.File {
	return fileset.File{Size: size, Digest: d, Read: sync.OnceValues(func() ([]byte, error) {
		start := time.Now()
		if data, ok := f.Cache.Blob(d); ok {
			f.Notify.Debugf(start, "cache hit %s: %d bytes", d, len(data))
			return data, nil
		}
		data, err := f.withProgress(get)
		if err != nil {
			return nil, err
		}
		return data, f.stored(f.Cache.PutBlob(d, data))
	})}
}

// withProgress runs a download as part of the progress that the user sees.
func (f *Fetcher) withProgress(get func() ([]byte, error)) ([]byte, error) {
	const task = "Pulling files"
	f.Notify.Progress(task, int(f.done.Load()), int(f.wanted.Add(1)))
	defer func() { f.Notify.Progress(task, int(f.done.Add(1)), int(f.wanted.Load())) }()
	return get()
}

// pull gets the files that the cache lacks, in parallel. The others are verified when they are
// read, or at once by a strict Fetcher, which must leave the cache complete.
func (f *Fetcher) pull(files []fileset.File) error {
	var missing []fileset.File
	for _, file := range files {
		if size, ok := f.Cache.Size(file.Digest); !ok || size != file.Size || f.strict {
			missing = append(missing, file)
		}
	}
	_, err := syncx.Map(syncx.Network, missing, func(file fileset.File) ([]byte, error) { return file.Read() })
	return err
}

// latest asks a server what an unpinned name stands for now, and falls back to the last answer
// when the server is unavailable.
func (f *Fetcher) latest(name string, cachedOnly bool, ask func() ([]byte, error)) (digest.Digest, []byte, error) {
	known, isKnown := f.Cache.Get(name)
	if cachedOnly {
		if !isKnown {
			return "", nil, notCached(name)
		}
		return digest.FromBytes(known), known, nil
	}
	data, err := ask()
	switch {
	case err == nil && isKnown && slices.Equal(data, known):
	case err == nil:
		err = f.stored(f.Cache.Put(name, data))
	case isKnown && isUnavailable(err) && !f.strict:
		f.Notify.Warnf("%s; using the cached copy, which may be out of date", message.ForCommandLine(err))
		data, err = known, nil
	}
	return digest.FromBytes(data), data, err
}

// get downloads a file, through any mirror of its address.
func (f *Fetcher) get(ctx context.Context, address *url.URL, want digest.Digest) ([]byte, error) {
	if f.Offline {
		return nil, notCached(address.Redacted())
	}
	return download(fileset.MaxFileSize, func() (digest.Digest, io.ReadCloser, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.Config.Mirror(address.String()), nil)
		if err != nil {
			return "", nil, err
		}
		response, err := f.http.Do(request)
		if err != nil {
			return "", nil, err
		}
		if response.StatusCode != http.StatusOK {
			response.Body.Close()
			if response.StatusCode == http.StatusNotFound {
				return "", nil, fmt.Errorf("%s: %w", address.Redacted(), fs.ErrNotExist)
			}
			return "", nil, fmt.Errorf("%s: %s", address.Redacted(), response.Status)
		}
		return want, response.Body, nil
	})
}
