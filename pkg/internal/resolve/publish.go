package resolve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
)

// ForPublishing returns the folded files of a bundle. Of a folder it refuses those that hold secrets, and
// names the others that lcm does not read.
func (b *Bundle) ForPublishing(ctx context.Context) (fileset.Set, error) {
	files, err := b.Folded(ctx)
	if err != nil {
		return nil, err
	}
	return files, b.CheckPublic(ctx)
}

// CheckPublic refuses secrets in the folders that a bundle or its bases come from, and warns of files that lcm does not read.
// What is on a server is public to the same people already.
func (b *Bundle) CheckPublic(ctx context.Context) error {
	local, _, err := b.Bases(ctx, Local)
	if err != nil {
		return err
	}
	if source.IsPath(b.Source) {
		local = b.Own.Over(local)
	}
	var unread []string
	for _, name := range local.Names() {
		isRead := layout.IsRead(name) || name == b.Components || name == b.Spec.Components
		data, readErr := local.Read(name)
		err = errors.Join(err, readErr, checkPublic(name, data, isRead))
		if !isRead {
			unread = append(unread, name)
		}
	}
	if err != nil {
		return b.Wrap(fmt.Errorf("nothing was published:\n%w", err))
	}
	if len(unread) > 0 {
		b.Fetcher.Notify.Warnf("%s is published with files that lcm does not read: %s; list in %s those that should stay out",
			b.Name, message.List(unread), fileset.IgnoreFile)
	}
	return nil
}

func checkPublic(name string, data []byte, isRead bool) error {
	const advice = "move it out of the folder, or list it in " + fileset.IgnoreFile
	text, _ := fileset.DecodeSource(name, data) // a file that is not text holds no values
	if secret.HoldsPrivateKey(string(text)) {
		return fmt.Errorf("%s holds a private key; %s", name, advice)
	}
	if isRead {
		return nil
	}
	for _, layer := range valuesIn(name, text) {
		switch kind := layer["KIND"]; {
		case kind == nil, kind.Text == "Config":
		case kind.Text == "Secret" && !strings.Contains(string(text), "${"):
			return fmt.Errorf("%s holds a Secret; %s", name, advice)
		default:
			// Another manifest speaks of secrets by their names.
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(layer)) {
			if value := layer[key]; value != nil && value.HoldsSecret() && !strings.HasPrefix(value.Text, "$") {
				return fmt.Errorf("%s holds a secret in %s; %s", name, value.Key, advice)
			}
		}
	}
	return nil
}

// valuesIn returns the values of a file that holds maps of them, or a shell's list of them.
func valuesIn(name string, text []byte) (layers []values.Layer) {
	switch strings.ToLower(path.Ext(name)) {
	case ".md":
	case ".env", ".envrc", ".sh", ".rc":
		for _, match := range shellAssignment.FindAllSubmatch(text, -1) {
			layers = append(layers, values.One(string(match[1]), string(match[2]), values.Place(name)))
		}
	default:
		members, _ := values.ParseFleet(name, text) // most files are something else
		for _, member := range members {
			layers = append(layers, member.Values)
		}
	}
	return layers
}

var shellAssignment = regexp.MustCompile(`(?m)^\s*(?:export\s+)?(\w+)=["']?([^"'\n]*)`)
