package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

func (j *judge) judgeControllers() {
	for _, controller := range j.down {
		finding := Finding{
			Cause: ControllerNotRunning, Object: controller.Deployment, Next: deploymentStep(controller.Deployment),
			Evidence: fmt.Sprintf("the controller of %s does not run: %s", controller.Provider, controller.Outage),
		}
		if !controller.IsCertain {
			finding.Since, finding.grace = conditionOf(controller.Deployment, "Available").since, j.quick
		}
		j.report(finding)
	}
	byName := func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) }
	for _, kind := range slices.SortedFunc(maps.Keys(j.unconverted), byName) {
		j.report(Finding{
			Cause: ControllerNotRunning, Object: j.cluster(), Next: controllerStep(kind.Kind),
			Evidence: fmt.Sprintf("its %s cannot be read (%s)", kind.Kind, j.unconverted[kind]),
		})
	}
}

// judgeUptake finds an object that no controller looks after.
func (j *judge) judgeUptake(object *manifest.Object) bool {
	finding := Finding{Cause: ControllerNotRunning, Object: object, Next: controllerStep(object.GetKind()), grace: j.quick}
	_, isExternal := object.GetAnnotations()[kinds.CoreGroup+"/managed-by"]
	switch {
	case isExternal:
		return false
	case isUntouched(object):
		finding.Evidence, finding.Since = "no controller has taken it up", writtenAt(object)
	case isBehind(object):
		finding.Evidence, finding.Since = "no controller has taken up its latest change", writtenAt(object)
	default:
		return false
	}
	return j.report(finding)
}
