package apply

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// reusedAnnotation names the run that last returned to a template. Another run may be about to delete that template as
// unused. With this write, either its deletion or this run finds the object changed.
const reusedAnnotation = "lcm." + kinds.CoreGroup + "/reused-by"

// write takes one step of a run, and returns the object as it then is.
func write(ctx context.Context, client *kube.Client, run string, step plan.Step, mode kube.Mode) (*manifest.Object, error) {
	w := kube.Write{Body: step.Body}
	switch {
	case step.Action == diff.Delete:
		return nil, remove(ctx, client, step.Live, mode)
	case step.Action == diff.Update, step.Action == diff.Adopt:
		w.Seen = step.Live
	case step.Reused != nil:
		w.Seen, w.Edit = step.Reused, annotate(reusedAnnotation, run)
	case step.Inherited != nil:
		inherited, err := client.Write(ctx, kube.Write{Body: step.Inherited, Manager: kube.Inheritor}, mode)
		// A dry run stores nothing, so it ends here: the body alone is only a part of the successor.
		if err != nil || mode == kube.DryRun || step.Body == nil && !step.Edit {
			return inherited, err
		}
		w.Seen = inherited
	}
	if step.Edit {
		w.Edit = func(latest *manifest.Object) error {
			step.Write(latest)
			return nil
		}
	}
	return client.Write(ctx, w, mode)
}

func annotate(key, value string) func(*manifest.Object) error {
	return func(latest *manifest.Object) error {
		latest.Put(value, "metadata", "annotations", key)
		return nil
	}
}
