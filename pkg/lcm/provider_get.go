package lcm

import (
	"context"
	"errors"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// ProviderDetails describe a provider's bundle.
type ProviderDetails struct {
	Provider
	Description string   `json:"description,omitempty"`
	Contract    string   `json:"contract,omitempty"`
	Plans       []string `json:"plans"`
	DefaultPlan string   `json:"defaultPlan,omitempty"`
	Base        string   `json:"base,omitempty"`
	// These are what provider.yaml says. SourceCode is its field source.
	SourceCode       string            `json:"sourceCode,omitempty"`
	License          string            `json:"license,omitempty"`
	Homepage         string            `json:"homepage,omitempty"`
	PlanDescriptions map[string]string `json:"planDescriptions,omitempty"`
}

// GetProvider describes one provider. Of a bundle that lcm pushed it needs only the manifest, and it
// does not fetch a base.
func (c *Client) GetProvider(ctx context.Context, name string) (*ProviderDetails, error) {
	return withBOM(ctx, c, noInputs, func(call *call, g *generate.Generator) (*ProviderDetails, error) {
		provider, err := g.BOM.Find("", name)
		if err != nil {
			return nil, err
		}
		content, err := provider.Content(ctx)
		if err != nil {
			return nil, err
		}
		details := &ProviderDetails{Provider: publicProvider(provider)}
		details.Digest = content.Digest.String()
		files, annotations := content.Listed, content.Annotations
		if files == nil || provider.Base != nil {
			files, annotations, err = describe(ctx, provider, details, call.notify)
			if err != nil {
				return nil, err
			}
		}
		plans := layout.Plans(files, provider.Name)
		plan, _ := layout.ChoosePlan(plans, annotations[oci.DefaultPlanAnnotation]) // there may be no default
		details.Plans, details.DefaultPlan = layout.PlanNames(plans), plan.Name
		details.Description, details.Contract = annotations[oci.DescriptionAnnotation], annotations[oci.ContractAnnotation]
		details.SourceCode, details.License = annotations[ocispec.AnnotationSource], annotations[ocispec.AnnotationLicenses]
		details.Homepage, details.PlanDescriptions = annotations[ocispec.AnnotationURL], map[string]string{}
		for _, name := range details.Plans {
			if description := annotations[oci.PlanAnnotation+name]; description != "" {
				details.PlanDescriptions[name] = description
			}
		}
		return details, nil
	})
}

// describe reads from a bundle's files what the manifest of an lcm artifact would state, and sets details.Base.
func describe(
	ctx context.Context, provider *resolve.Provider, details *ProviderDetails, notifier *message.Notifier,
) (fileset.Set, map[string]string, error) {
	bundle, err := provider.Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	if bundle.BaseRequest != nil {
		details.Base = bundle.BaseRequest.Source
	}
	files, err := bundle.Files(ctx, resolve.Cached)
	if errors.Is(err, fetch.ErrNotCached) {
		notifier.Warnf("the base of %s is not in the cache, so its plans and contract are not shown; run `lcm provider pull %[1]s`",
			provider.Name)
		files, err = bundle.Own, nil
	}
	return files, bundle.Annotations(files), err
}
