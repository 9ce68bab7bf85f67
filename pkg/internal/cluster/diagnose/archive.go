package diagnose

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// An Archive holds files by their paths.
type Archive map[string][]byte

// Collect returns the cluster's objects and events, and its controllers with their logs, all without secrets. What it
// cannot read joins what a later Judge reports as skipped.
func (f *Facts) Collect(ctx context.Context, client *kube.Client) (Archive, error) {
	g := &gatherer{Facts: f, client: client}
	controllers, err := management.Controllers(ctx, client)
	g.check("the controllers' Deployments", err)
	var running []*manifest.Object
	logs := map[string]string{}
	for _, controller := range g.inUse(ctx, controllers) {
		deployment := controller.Deployment
		// A log may quote the controller's own credentials.
		for _, object := range g.list(ctx, kinds.Secret, deployment.GetNamespace(), "") {
			f.hideSecret(object)
		}
		pods, err := management.PodsOf(ctx, client, deployment)
		g.check("the controllers' pods", err)
		running = append(append(running, deployment), pods...)
		for _, pod := range pods {
			g.readLogs(ctx, pod, logs)
		}
	}
	archive := Archive{}
	for name, log := range logs {
		archive[name] = f.ownEntries(log)
	}
	events := slices.SortedStableFunc(slices.Values(f.events), func(a, b *manifest.Object) int { return lastSeen(a).Compare(lastSeen(b)) })
	lists := map[string][]*manifest.Object{"objects.yaml": f.objects, "events.yaml": events, "controllers.yaml": running}
	for name, objects := range lists {
		if archive[name], err = f.encode(objects); err != nil {
			return nil, err
		}
	}
	return archive, errors.Join(g.err, ctx.Err())
}

func (f *Facts) encode(objects []*manifest.Object) (_ []byte, err error) {
	masked := make([]*manifest.Object, len(objects))
	for i, object := range objects {
		if masked[i], err = f.mask(object); err != nil {
			return nil, err
		}
	}
	return manifest.Encode(masked)
}

// Pack returns the files as a tar.gz, in a folder.
func (a Archive) Pack(folder string) ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if err := files.WriteHeader(&tar.Header{Name: path.Join(folder, name), Mode: 0o600, Size: int64(len(a[name]))}); err != nil {
			return nil, err
		}
		if _, err := files.Write(a[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(files.Close(), zipped.Close())
	return packed.Bytes(), err
}
