package lcm

import (
	"cmp"
	"context"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A Signature says who has signed what a source stands for.
type Signature struct {
	Source string `json:"source"`
	Digest string `json:"digest"`
	// Signer names a key by its hash, or an identity with its issuer.
	Signer string `json:"signer"`
}

// VerifyBundle checks the signature of oci://REF, or of the BOM's provider of some name. With a nil verify, the signers are
// those of the BOM's entry with that name or repository.
func (c *Client) VerifyBundle(ctx context.Context, from string, verify *bom.Verify) (*Signature, error) {
	return run(c, noInputs, func(call *call) (*Signature, error) {
		request := fetch.Request{Source: from}
		if verify == nil || source.IsPath(from) {
			loaded, err := call.loadBOM(ctx)
			if err != nil {
				return nil, err
			}
			request = requestIn(loaded, from)
		}
		request.Signers = cmp.Or(fetch.SignersOf("", verify), request.Signers)
		if request.Signers == "" {
			return nil, message.WithHint(fmt.Errorf("the BOM does not say who must have signed %s", from), message.Hint{
				CommandLine: "pass --public-key, or --issuer and --subject",
				API:         "give a Verify",
			})
		}
		content, err := call.fetcher.Open(ctx, request)
		if err != nil {
			return nil, err
		}
		return &Signature{Source: request.Source, Digest: content.Digest.String(), Signer: content.Signer}, nil
	})
}

// requestIn returns the request of a BOM's provider, or that for a source with the signers of the entries in its repository.
func requestIn(loaded *resolve.BOM, from string) fetch.Request {
	if provider, err := loaded.Find("", from); err == nil {
		return provider.Request()
	}
	for _, provider := range loaded.Providers {
		if source.SameRepository(from, provider.Source) {
			return fetch.Request{Source: from, Version: provider.Version, Signers: provider.Request().Signers}
		}
	}
	return fetch.Request{Source: from}
}
