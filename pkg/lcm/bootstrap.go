package lcm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/bootstrap"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A Bootstrap is the temporary cluster by way of which a management cluster is made or destroyed. The default is a kind cluster.
type Bootstrap struct {
	// Target, if not empty, is a cluster to use in place of kind. It keeps the providers that it gets.
	Target Target
	// Image is the container image of kind's node.
	Image string
}

func (b Bootstrap) temporary(ctx context.Context, call *call, g *generate.Generator) (t bootstrap.Temporary, err error) {
	t = bootstrap.Temporary{Dir: filepath.Join(call.client.cache.Dir, "bootstrap"), Notify: call.notify}
	if b.Target != (Target{}) {
		if b.Image != "" {
			return t, errors.New("a bootstrap image is for kind, whose place the given bootstrap cluster takes")
		}
		if t.Own, err = b.Target.connect(ctx, call.notify); err != nil {
			return t, fmt.Errorf("the bootstrap cluster: %w", err)
		}
		return t, nil
	}
	t.Image = cmp.Or(b.Image, bootstrap.DefaultImage)
	if g.RenameImage != nil {
		t.Image = g.RenameImage(t.Image)
	}
	return t, nil
}

// nodeFeatures names the bundle that gives nodes a proxy, a mirror and a CA, and nodeValues its variables for those.
const nodeFeatures = "overlay-features"

var nodeValues = []string{"NODE_HTTP_PROXY", "NODE_HTTPS_PROXY", "NODE_NO_PROXY", "REGISTRY_MIRROR", "REGISTRY_CA"}

// kindNode returns the files and commands that give kind's node those of a cluster's values.
func (c *call) kindNode(ctx context.Context, g *generate.Generator, cluster string, used values.Layer) (bootstrap.Node, error) {
	given := values.Layer{}
	defaults := g.BOM.ValuesFor(nil)
	for _, name := range nodeValues {
		if value := cmp.Or(used[name], defaults[name]); value != nil && value.Text != "" {
			given[name] = value
		}
	}
	features := g.BOM.Get(nodeFeatures)
	if len(given) == 0 || features == nil {
		return bootstrap.Node{}, nil
	}
	given.Put(values.ClusterName, bootstrap.KindName(cluster), values.Argument)
	only := &resolve.BOM{Source: g.BOM.Source, Providers: []*resolve.Provider{features}, Fetcher: g.BOM.Fetcher}
	stub := g.WithBOM(only).WithTemplate(render.LoneTemplate{Name: "kind's node", Data: []byte(bootstrap.NodeTemplate)})
	rendered, err := stub.Render(ctx, values.Sources{Files: given}.Set(c.notify), nil)
	if err != nil {
		return bootstrap.Node{}, err
	}
	return bootstrap.NodeOf(rendered.Objects)
}
