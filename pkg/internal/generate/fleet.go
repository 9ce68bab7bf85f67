package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/generate/folder"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// Fleet writes a validated manifest for each member to a folder. If any fails, it reports all that do, and writes nothing.
func (g *Generator) Fleet(ctx context.Context, fleet *Fleet, options folder.Options, mode validate.Mode) ([]folder.File, error) {
	options.Inputs, options.Notify, options.IsPartial = slices.Concat(fleet.Paths(), g.BOM.Paths), g.Notify, len(fleet.leftOut) > 0
	out, err := folder.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	run := &fleetRun{generator: g, fleet: fleet, mode: mode, out: out}
	var done atomic.Int64
	results, errs := syncx.Each(syncx.Cores(), fleet.Members, func(member values.Member) (generated, error) {
		defer func() { g.Notify.Progress("Generating clusters", int(done.Add(1)), len(fleet.Members)) }()
		return run.generate(ctx, member)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := fleetError(fleet.Members, results, errs); err != nil {
		return nil, err
	}
	var addresses validate.Addresses
	clusters := make([]*folder.Cluster, len(results))
	for i, result := range results {
		clusters[i] = result.file
		addresses.Add(result.addresses)
	}
	if err := validate.NewReport(g.validator.Keep(addresses.Findings()), mode, g.Notify).Enforce(g.Notify); err != nil {
		return nil, err
	}
	run.unread.Warn()
	return out.Commit(ctx, clusters)
}

type fleetRun struct {
	generator *Generator
	fleet     *Fleet
	mode      validate.Mode
	out       *folder.Folder
	unread    values.Unread
}

// generated is one cluster of a fleet. Only its name and namespace are set if it has failed.
type generated struct {
	name, namespace string
	file            *folder.Cluster
	sums            []manifest.Sum
	addresses       validate.Addresses
}

func (r *fleetRun) generate(ctx context.Context, member values.Member) (generated, error) {
	in, err := r.fleet.Inputs(member)
	set := in.Set(r.generator.Notify)
	key := r.generator.clusterOf(set, "")
	result := generated{name: key.Name, namespace: key.Namespace}
	_, hasNameKey := member.Values[values.ClusterName]
	switch {
	case err != nil:
		return result, err
	case result.name == "" && hasNameKey:
		return result, &values.BadError{Variable: values.ClusterName, Err: fmt.Errorf("its %s is empty", values.ClusterName)}
	case result.name == "" && member.Values != nil:
		return result, fmt.Errorf("it has no %s, only %s", values.ClusterName, message.List(slices.Sorted(maps.Keys(member.Values))))
	case ctx.Err() != nil:
		return result, ctx.Err()
	}
	cluster, err := r.generator.Render(ctx, set, in.Overlays)
	if err != nil {
		return result, err
	}
	result.namespace = cluster.Namespace
	checked, err := r.generator.accept(ctx, cluster, r.mode)
	if err != nil {
		return result, err
	}
	r.noteUnused(ctx, member, cluster.Request)
	objects, err := r.generator.Shape(cluster, r.out.Shape)
	if err != nil {
		return result, err
	}
	result.addresses, result.sums = checked.Addresses, manifest.Sums(objects)
	result.file, err = r.out.Add(ctx, result.namespace, result.name, objects, set.Used().HoldsSecret())
	return result, err
}

// noteUnused warns of a cluster's own values at once. A shared one is misspelt only if no cluster reads it.
func (r *fleetRun) noteUnused(ctx context.Context, member values.Member, request render.Request) {
	set := request.Set
	var own, shared []values.Value
	for _, value := range r.generator.UnusedValues(ctx, set, request.Provider) {
		if member.Values[strings.ToUpper(value.Key)] != nil {
			own = append(own, value)
		} else {
			shared = append(shared, value)
		}
	}
	set.WarnUnused(own)
	r.unread.Note(set, shared)
}

// fleetError reports every cluster that failed, is a duplicate or contradicts another, or returns nil.
func fleetError(members []values.Member, results []generated, errs []error) error {
	var faults []error
	first, told, definitions := map[types.NamespacedName]string{}, map[string]string{}, manifest.Definitions{}
	for i, result := range results {
		err, key := errs[i], types.NamespacedName{Namespace: result.namespace, Name: result.name}
		if earlier, repeated := first[key]; repeated && result.name != "" {
			err = errors.Join(fmt.Errorf("duplicate of the cluster at %s", earlier), err)
		} else {
			first[key] = members[i].Place
			if err == nil {
				err = definitions.Add(key.String(), result.sums)
			}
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
				members[i].Place, result.namespace, cmp.Or(result.name, "(no name)"), strings.ReplaceAll(text, "\n", "\n  "))
			faults = append(faults, message.Reword(err, text))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s failed, so nothing was written:\n%w",
		len(faults), message.Count(len(results), "cluster"), errors.Join(faults...))
}
