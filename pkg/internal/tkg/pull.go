package tkg

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// The settings that say where Tanzu's images are.
const (
	customRepository = "TKG_CUSTOM_IMAGE_REPOSITORY"
	customCA         = customRepository + "_CA_CERTIFICATE"
	customSkipVerify = customRepository + "_SKIP_TLS_VERIFY"
	proxyCA          = "TKG_PROXY_CA_CERT"
)

var errScheme = &values.BadError{Variable: customRepository, Err: errors.New(customRepository + " takes HOST/PATH, without a scheme")}

// A Puller gets the images that a TKG BOM names.
type Puller struct {
	// Fetcher is replaced by one that trusts the certificates that the settings name.
	Fetcher *fetch.Fetcher
	// Setting returns the user's value for a name, or "".
	Setting func(name string) string
	// Via is the copy that the BOM came in, if any.
	Via *fetch.Copy
	// Requests lists what was pulled.
	Requests []fetch.Request
}

func (p *Puller) pull(ctx context.Context, from *bom, named image) (fileset.Set, error) {
	if strings.Contains(p.Setting(customRepository), "://") {
		return nil, errScheme
	}
	request := fetch.Request{Source: "oci://" + from.reference(named, p.Setting(customRepository)), Via: p.Via}
	ref, err := source.Reference(request.Source, "")
	if err != nil {
		return nil, err
	}
	var authorities []byte
	for _, name := range []string{customCA, proxyCA} {
		given := p.Setting(name)
		decoded, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(given), "")) // PEM is not base64
		switch {
		case source.IsPEM(given):
			decoded = []byte(given)
		case given != "" && !source.IsPEM(string(decoded)):
			return nil, &values.BadError{Variable: name, Err: fmt.Errorf("%s is not a PEM certificate in base64", name)}
		}
		authorities = append(authorities, decoded...)
		if len(decoded) > 0 {
			authorities = append(authorities, '\n')
		}
	}
	skip := p.Setting(customRepository) != "" && named.Repository == "" && yamldoc.Plain(p.Setting(customSkipVerify)) == true
	if skip {
		p.Fetcher.Notify.Warnf("%s is set, so the certificate of %s is not checked", customSkipVerify, ref.Registry)
	}
	if skip || len(authorities) > 0 {
		p.Fetcher = p.Fetcher.Trusting(ref.Registry, config.TLS{CA: string(authorities), SkipVerify: skip})
	}
	p.Requests = append(p.Requests, request)
	return p.Fetcher.Files(ctx, request)
}

// pullTKr returns the name and content of a TKr's BOM.
func (p *Puller) pullTKr(ctx context.Context, from *bom, release string) (string, fileset.File, error) {
	named := image{Repository: from.TKr.Repository, Path: cmp.Or(from.TKr.Path, "tkr-bom"), Tag: source.Tag(release)}
	files, err := p.pull(ctx, from, named)
	if err == nil && len(files) != 1 {
		err = fmt.Errorf("its image should hold one file, and has: %s", message.List(files.Names()))
	}
	if err != nil {
		return "", fileset.File{}, fmt.Errorf("the BOM of TKr %s: %w", release, err)
	}
	return "tkr-bom-" + release + ".yaml", files[files.Names()[0]], nil
}
