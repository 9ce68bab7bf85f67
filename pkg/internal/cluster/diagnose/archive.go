package diagnose

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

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

// readLogs goes on past any error, since a container that has never started has no log.
func (g *gatherer) readLogs(ctx context.Context, pod *manifest.Object, logs map[string]string) {
	for _, fields := range pod.Maps("status", "containerStatuses") {
		status := manifest.New(fields)
		restarts, _ := status.Number("restartCount")
		for suffix, previous := range map[string]bool{".log": false, ".previous.log": true} {
			if previous && restarts == 0 {
				continue
			}
			log, err := g.client.Log(ctx, pod, status.Text("name"), previous)
			if err != nil {
				g.skip("the log of " + pod.String() + " (" + g.redact(errors.Unwrap(err).Error()) + ")")
				continue
			}
			logs[path.Join("logs", pod.GetNamespace(), pod.GetName(), status.Text("name")+suffix)] = log
		}
	}
}

// keptEntries bounds each of the two sorts of entries that an archive takes from a log.
const keptEntries = 2000

var (
	// aboutObject matches a log's entry that says which object it is of, in klog's form or in JSON.
	aboutObject = regexp.MustCompile(`(?i)\b(namespace|cluster)"?[=:]`)
	nameLike    = regexp.MustCompile(`[a-z0-9]([a-z0-9.-]*[a-z0-9])?`)
)

// ownEntries returns the last entries of a log that are of this cluster, or of none, such as a panic's.
func (f *Facts) ownEntries(log string) []byte {
	names := map[string]bool{}
	for _, object := range f.objects {
		// Other clusters may share the rest.
		if !isTemplate(object) && object.GroupKind() != kinds.ClusterClass && object.GetNamespace() == f.cluster().GetNamespace() {
			names[object.GetName()] = true
		}
	}
	var kept []string
	own, general := 0, 0
	for _, entry := range slices.Backward(entriesOf(log)) {
		words := nameLike.FindAllString(entry, -1)
		isOwn := slices.Contains(words, f.cluster().GetNamespace()) &&
			slices.ContainsFunc(words, func(word string) bool { return names[word] })
		switch {
		case isOwn && own < keptEntries:
			own++
		case !aboutObject.MatchString(entry) && general < keptEntries:
			general++
		default:
			continue
		}
		kept = append(kept, f.redact(strings.TrimSuffix(entry, "\n"))+"\n")
	}
	slices.Reverse(kept)
	return []byte(strings.Join(kept, ""))
}

// entriesOf splits a log. An indented line goes on with the entry before it, and so do the lines of a PEM block.
func entriesOf(log string) (entries []string) {
	start, end, inBlock := 0, 0, false
	for line := range strings.Lines(log) {
		if end > start && !inBlock && line[0] != ' ' && line[0] != '\t' {
			entries, start = append(entries, log[start:end]), end
		}
		end += len(line)
		inBlock = (inBlock || strings.Contains(line, "-----BEGIN ")) && !strings.Contains(line, "-----END ")
	}
	if end > start {
		entries = append(entries, log[start:end])
	}
	return entries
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
