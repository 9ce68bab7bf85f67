package resolve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
)

// ForPublishing returns the folded files of a bundle. Of a folder it refuses what CheckPublic does.
func (b *Bundle) ForPublishing(ctx context.Context) (fileset.Set, error) {
	files, err := b.Folded(ctx)
	if err != nil {
		return nil, err
	}
	return files, b.CheckPublic(ctx)
}

// CheckPublic refuses secrets in the folders that a bundle or its bases come from. No rule knows every format of credentials,
// so it also refuses each file that lcm does not read, apart from a README, a licence and YAML, of which it warns.
// What is on a server is public to the same people already.
func (b *Bundle) CheckPublic(ctx context.Context) error {
	local, _, err := b.Bases(ctx, Local)
	if err != nil {
		return err
	}
	if source.IsPath(b.Source) {
		local = b.Own.Over(local)
	}
	// A template of a base on a server may read a local file.
	all, err := b.Files(ctx, Remote)
	if err != nil {
		return err
	}
	unreadData := yttplan.UnreadData(all)
	var unread []string
	for _, name := range local.Names() {
		isStray := slices.Contains(unreadData, name) || isStrayAmongPolicies(name)
		isRead := layout.IsRead(name) && !isStray || name == b.Components || name == b.Spec.Components
		data, readErr := local.Read(name)
		err = errors.Join(err, readErr, checkPublic(name, data, isRead))
		if !isRead && isYAML(name) {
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
	if isRead || layout.IsReadmeOrLicence(name) {
		return nil
	}
	if !isYAML(name) {
		return fmt.Errorf("%s is not a file that lcm reads, nor YAML, a README or a licence; %s", name, advice)
	}
	members, _ := values.ParseFleet(name, text) // most files are something else
	for _, member := range members {
		layer := member.Values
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

func isStrayAmongPolicies(name string) bool {
	return strings.HasPrefix(name, layout.PoliciesDir) && !isYAML(name) && !strings.EqualFold(path.Ext(name), ".json")
}

func isYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name)))
}

// WithBuiltins returns the files of a BOM in a registry: its text, and the built-in sources that none of its includes carries.
func (b *BOM) WithBuiltins(ctx context.Context, text []byte) (fileset.Set, error) {
	requests := slices.Clone(b.Reads)
	for _, provider := range b.Providers {
		requests = append(requests, provider.Request())
		if replacesBase(provider.Entry) {
			requests = append(requests, fetch.Request{Source: provider.Base.Source, Via: provider.via, Carried: provider.carried})
		}
	}
	files := fileset.Set{BOMFile: fileset.Bytes(text)}
	for _, request := range requests {
		if source.IsBuiltin(request.Source) && request.Via == nil && request.Carried == b.carried {
			if err := b.Fetcher.Carry(ctx, request, files); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}
