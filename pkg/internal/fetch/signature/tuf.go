package signature

import (
	"net/http"
	"strings"
	"time"

	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/theupdateframework/go-tuf/v2/metadata"
	"github.com/theupdateframework/go-tuf/v2/metadata/config"
	"github.com/theupdateframework/go-tuf/v2/metadata/updater"
)

// A Repository publishes a trusted root, by The Update Framework.
type Repository struct {
	Address string
	// Anchor is the root.json from which all else follows.
	Anchor []byte
}

// Public returns the repository of the public Sigstore.
func Public() Repository { return Repository{Address: tuf.DefaultMirror, Anchor: tuf.DefaultRoot()} }

// A Snapshot holds what a Repository served at one time. Its signatures lead from the Anchor to the trusted root, so whoever
// keeps or carries it can make it old, and cannot make it false.
type Snapshot struct {
	Time  time.Time         `json:"time"`
	Files map[string][]byte `json:"files"`
}

// Download takes a Snapshot. get returns nil for a file that does not exist.
func (r Repository) Download(get func(address string) ([]byte, error)) (Snapshot, error) {
	snapshot := Snapshot{Files: map[string][]byte{}}
	_, err := r.update(time.Now(), func(name string) ([]byte, error) {
		data, err := get(r.Address + name)
		if data != nil {
			snapshot.Files[name] = data
		}
		return data, err
	})
	// With the day alone, copies of one day are the same. What is valid now was not expired then.
	snapshot.Time = time.Now().UTC().Truncate(24 * time.Hour)
	return snapshot, err
}

// RootIn verifies a Snapshot as of its time, and returns its trusted root.
func (r Repository) RootIn(snapshot Snapshot) (*Root, error) {
	data, err := r.update(snapshot.Time, func(name string) ([]byte, error) { return snapshot.Files[name], nil })
	if err != nil {
		return nil, err
	}
	return ParseRoot(data)
}

func (r Repository) update(now time.Time, get func(name string) ([]byte, error)) ([]byte, error) {
	settings, err := config.New(r.Address, r.Anchor)
	if err != nil {
		return nil, err
	}
	settings.DisableLocalCache, settings.Fetcher = true, downloader{address: r.Address, get: get}
	client, err := updater.New(settings)
	if err != nil {
		return nil, err
	}
	client.UnsafeSetRefTime(now)
	const name = "trusted_root.json"
	target, err := client.GetTargetInfo(name)
	if err != nil {
		return nil, err
	}
	_, data, err := client.DownloadTarget(target, name, "")
	return data, err
}

type downloader struct {
	address string
	get     func(name string) ([]byte, error)
}

func (d downloader) DownloadFile(address string, _ int64, _ time.Duration) ([]byte, error) {
	data, err := d.get(strings.TrimPrefix(address, d.address))
	if data == nil && err == nil {
		err = &metadata.ErrDownloadHTTP{StatusCode: http.StatusNotFound, URL: address}
	}
	return data, err
}
