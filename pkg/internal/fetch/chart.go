package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// ChartArtifacts returns a Helm chart as an artifact of a registry: from a copy that holds it, else from its repository.
func (f *Fetcher) ChartArtifacts(ctx context.Context, chart addon.Chart, copies []*Copy) ([]Artifact, error) {
	name := chart.Reference()
	if source.Scheme(chart.Repository) == source.OCI || slices.ContainsFunc(copies, func(c *Copy) bool { return c.Charts[name] != "" }) {
		return f.ImageArtifacts(ctx, name, "", copies)
	}
	packed, err := f.packChart(ctx, chart)
	if err != nil {
		return nil, fmt.Errorf("the chart %s: %w", chart, err)
	}
	artifact := Packed(name, packed)
	artifact.Path, artifact.Tag = imagePath(name), name[strings.LastIndex(name, ":")+1:]
	return []Artifact{artifact}, nil
}

// A chartVersion is an entry of a repository's index.
type chartVersion struct {
	APIVersion string   `json:"apiVersion"`
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	URLs       []string `json:"urls,omitempty"`
	Digest     string   `json:"digest,omitempty"`
}

func (f *Fetcher) packChart(ctx context.Context, chart addon.Chart) (*oci.Packed, error) {
	base, err := url.Parse(strings.TrimSuffix(chart.Repository, "/") + "/")
	if err != nil {
		return nil, errors.New("its repoURL is no address")
	}
	data, err := f.get(ctx, base.JoinPath("index.yaml"), "")
	if err != nil {
		return nil, err
	}
	var index struct {
		Entries map[string][]chartVersion `json:"entries"`
	}
	if err := yaml.Unmarshal(data, &index); err != nil {
		return nil, fmt.Errorf("index.yaml: %w", err)
	}
	versions := index.Entries[chart.Name]
	at := slices.IndexFunc(versions, func(entry chartVersion) bool {
		return strings.TrimPrefix(entry.Version, "v") == strings.TrimPrefix(chart.Version, "v") && len(entry.URLs) > 0
	})
	if at < 0 {
		return nil, message.NotFound(errors.New("the repository's index has no such version"))
	}
	entry := versions[at]
	address, err := base.Parse(entry.URLs[0])
	if err != nil {
		return nil, errors.New("the repository's index has no valid address for it")
	}
	var want digest.Digest
	if sum := digest.NewDigestFromEncoded(digest.SHA256, strings.TrimPrefix(entry.Digest, "sha256:")); sum.Validate() == nil {
		want = sum
	}
	archive, err := f.get(ctx, address, want)
	if err != nil {
		return nil, err
	}
	config, _ := json.Marshal(chartVersion{APIVersion: entry.APIVersion, Name: chart.Name, Version: entry.Version}) // it is text
	return oci.PackChart(config, archive)
}
