package diagnose

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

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
		if !kinds.IsTemplate(object.GetKind()) && object.GroupKind() != kinds.ClusterClass &&
			object.GetNamespace() == f.cluster().GetNamespace() {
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
