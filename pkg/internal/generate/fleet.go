package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A File is the manifest of one cluster of a fleet.
type File struct {
	Name, Namespace, Path string
	// Changed is false for a file that had this content already.
	Changed   bool
	endpoints []validate.Endpoint
}

// Fleet writes a validated manifest for each member to NAMESPACE/NAME.yaml in a folder. If any fails,
// it reports all that do, and writes nothing.
func (g *Generator) Fleet(ctx context.Context, shared Inputs, members []values.Member, dir string, mode validate.Mode) ([]File, error) {
	stage, err := fileset.NewStage(ctx, dir, slices.Concat(shared.Paths, g.BOM.Paths))
	if err != nil {
		return nil, err
	}
	defer stage.Close()
	f := &fleet{generator: g, shared: shared, mode: mode, dir: dir, stage: stage}
	var done atomic.Int64
	files, errs := syncx.Each(syncx.Cores(), members, func(member values.Member) (File, error) {
		defer func() { g.Notify.Progress("Generating clusters", int(done.Add(1)), len(members)) }()
		return f.generate(ctx, member)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := fleetError(members, files, errs); err != nil {
		return nil, err
	}
	var endpoints []validate.Endpoint
	for _, file := range files {
		endpoints = append(endpoints, file.endpoints...)
	}
	if err := validate.NewReport(g.validator.Keep(validate.Collisions(endpoints)), mode, g.Notify).Enforce(g.Notify); err != nil {
		return nil, err
	}
	f.unread.Warn()
	return files, stage.Commit()
}

type fleet struct {
	generator *Generator
	shared    Inputs
	mode      validate.Mode
	dir       string
	stage     *fileset.Stage
	unread    values.Unread
}

// generate stages one cluster. It returns the name and namespace also for one that fails.
func (f *fleet) generate(ctx context.Context, member values.Member) (File, error) {
	set := f.shared.Under(member.Values).Set(f.generator.Notify)
	name, _ := set.Lookup(values.ClusterName)
	namespace, _ := set.Given(values.Namespace)
	file := File{Name: name.Text, Namespace: cmp.Or(namespace.Text, "default")}
	switch {
	case member.Err != nil:
		return file, member.Err
	case file.Name == "" && member.Values != nil:
		return file, fmt.Errorf("it has no %s, only %s", values.ClusterName, message.List(slices.Sorted(maps.Keys(member.Values))))
	case ctx.Err() != nil:
		return file, ctx.Err()
	}
	cluster, err := f.generator.Render(ctx, set, f.shared.Overlays)
	if err != nil {
		return file, err
	}
	file.Namespace = cluster.Namespace
	result, err := f.generator.accept(ctx, cluster, f.mode)
	if err != nil {
		return file, err
	}
	file.endpoints = result.Endpoints
	f.noteUnused(member, set)
	data, err := manifest.Encode(cluster.Objects)
	if err != nil {
		return file, err
	}
	relative := filepath.Join(file.Namespace, file.Name+".yaml")
	file.Path = filepath.Join(f.dir, relative)
	holdsSecret := slices.ContainsFunc(cluster.Objects, func(object *manifest.Object) bool { return object.GroupKind() == kinds.Secret })
	file.Changed, err = f.stage.Put(relative, data, holdsSecret || set.Used().HoldsSecret())
	return file, err
}

// noteUnused warns of a cluster's own values at once. A shared one is misspelt only if no cluster reads it.
func (f *fleet) noteUnused(member values.Member, set *values.Set) {
	var own, shared []values.Value
	for _, value := range set.Unused() {
		if member.Values[strings.ToUpper(value.Key)] != nil {
			own = append(own, value)
		} else {
			shared = append(shared, value)
		}
	}
	set.WarnUnused(own)
	f.unread.Note(set, shared)
}

// fleetError reports every cluster that failed or is a duplicate, or returns nil.
func fleetError(members []values.Member, files []File, errs []error) error {
	var faults []error
	first, told := map[[2]string]string{}, map[string]string{}
	for i, file := range files {
		err, key := errs[i], [2]string{file.Namespace, file.Name}
		if earlier, repeated := first[key]; repeated && file.Name != "" {
			err = errors.Join(fmt.Errorf("duplicate of the cluster at %s", earlier), err)
		} else {
			first[key] = members[i].Place
		}
		switch {
		case err == nil:
		case members[i].Place == "":
			return err
		default:
			// A mistake in the shared values would repeat its long message for every cluster.
			text := err.Error()
			if place := told[text]; place != "" {
				text = "as at " + place
			} else if strings.Contains(text, "\n") {
				told[text] = members[i].Place
			}
			text = fmt.Sprintf("%s: %s/%s: %s",
				members[i].Place, file.Namespace, cmp.Or(file.Name, "(no name)"), strings.ReplaceAll(text, "\n", "\n  "))
			faults = append(faults, message.Reword(err, text))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s failed, so nothing was written:\n%w",
		len(faults), message.Count(len(files), "cluster"), errors.Join(faults...))
}
