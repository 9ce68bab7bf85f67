package lcm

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
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// FleetOptions describe many clusters.
type FleetOptions struct {
	// ClusterOptions are shared by all.
	ClusterOptions
	// Fleet is a file with one document of values for each cluster, which go over the shared ones.
	// Without it there is one cluster.
	Fleet string
	// OutputDir gets NAMESPACE/NAME.yaml for each.
	OutputDir string
}

// A ClusterFile is the manifest of one cluster of a fleet.
type ClusterFile struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Path      string `json:"path"`
	// Changed is false for a file that had this content already.
	Changed bool `json:"changed"`
}

// GenerateFleet writes a validated manifest for each cluster. If any fails, it reports all that do
// and writes nothing. A file that holds a Secret is readable by its owner alone.
func (c *Client) GenerateFleet(ctx context.Context, options FleetOptions) ([]ClusterFile, error) {
	return withInputs(ctx, c, options.load, func(op *operation, renderer *render.Renderer) ([]ClusterFile, error) {
		members, err := options.members()
		if err != nil {
			return nil, err
		}
		f := &fleet{operation: op, options: options, renderer: renderer}
		if f.stage, err = fileset.NewStage(options.OutputDir); err != nil {
			return nil, err
		}
		defer f.stage.Close()
		var done atomic.Int64
		files, errs := syncx.Each(syncx.Cores(), members, func(member values.Member) (ClusterFile, error) {
			defer func() { op.notify.Progress("Generating clusters", int(done.Add(1)), len(members)) }()
			return f.generate(ctx, member)
		})
		if err := cmp.Or(ctx.Err(), fleetError(members, files, errs)); err != nil {
			return nil, err
		}
		f.unread.Warn()
		return files, f.stage.Commit()
	})
}

func (options FleetOptions) members() ([]values.Member, error) {
	if options.OutputDir == "" {
		return nil, errors.New("a fleet needs a folder for its manifests")
	}
	if options.Fleet == "" {
		return []values.Member{{}}, nil
	}
	data, err := fileset.ReadFile(options.Fleet)
	if err != nil {
		return nil, fmt.Errorf("fleet: %w", err)
	}
	return values.ParseFleet(options.Fleet, data)
}

type fleet struct {
	*operation
	options  FleetOptions
	renderer *render.Renderer
	stage    *fileset.Stage
	unread   values.Unread
}

// generate stages one cluster. It returns the name and namespace also for one that fails.
func (f *fleet) generate(ctx context.Context, member values.Member) (ClusterFile, error) {
	// Over both layers, so that a null unsets a shared value wherever it came from.
	set := values.New(member.Values.Over(f.inputs.flags), f.inputs.env, member.Values.Over(f.inputs.files), f.notify)
	name, _ := set.Lookup(values.ClusterName)
	namespace, _ := set.Given(values.Namespace)
	file := ClusterFile{Name: name.Text, Namespace: cmp.Or(namespace.Text, "default")}
	if file.Name == "" && member.Values != nil && member.Err == nil {
		return file, fmt.Errorf("it has no %s, only %s", values.ClusterName, message.List(slices.Sorted(maps.Keys(member.Values))))
	}
	request, err := newRequest(f.renderer.Catalog, set, f.inputs.overlays)
	if err = cmp.Or(ctx.Err(), member.Err, err); err != nil {
		return file, err
	}
	cluster, err := renderCluster(ctx, f.renderer, request)
	if err != nil {
		return file, err
	}
	file.Namespace = cluster.Namespace
	if err := f.accept(ctx, f.renderer, request, cluster, f.options.Validation); err != nil {
		return file, err
	}
	f.noteUnused(member, set)
	data, err := manifest.Encode(cluster.Objects)
	if err != nil {
		return file, err
	}
	relative := filepath.Join(file.Namespace, file.Name+".yaml")
	file.Path = filepath.Join(f.options.OutputDir, relative)
	file.Changed, err = f.stage.Put(relative, data, slices.ContainsFunc(cluster.Objects, func(object *manifest.Object) bool { return object.GroupKind() == kinds.Secret }))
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
func fleetError(members []values.Member, files []ClusterFile, errs []error) error {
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
			message := err.Error()
			if place := told[message]; place != "" {
				message = "as at " + place
			} else if strings.Contains(message, "\n") {
				told[message] = members[i].Place
			}
			faults = append(faults, fmt.Errorf("%s: %s/%s: %s", members[i].Place, file.Namespace, cmp.Or(file.Name, "(no name)"), strings.ReplaceAll(message, "\n", "\n  ")))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s failed, so nothing was written:\n%w", len(faults), message.Count(len(files), "cluster"), errors.Join(faults...))
}
