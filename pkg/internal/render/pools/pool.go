// Package pools adds node pools to a cluster's manifest. A pool is a copy of the plan's own workers, so it needs no
// knowledge of the provider.
package pools

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// MaxPools is the number of node pools that a cluster may have.
const MaxPools = 200

// A Pool is one item of NODE_POOLS.
type Pool struct {
	Name               string
	Replicas, Min, Max *int
	Zone, From         string
	Labels             map[string]string
	// Taints are written as KEY[=VALUE]:EFFECT.
	Taints []string
	Values values.Layer
}

// Check refuses a pool that no plan could give.
func (p Pool) Check() error {
	switch {
	case len(validation.IsDNS1123Label(p.Name)) > 0:
		return fmt.Errorf("the name %q must be letters in lower case, digits and dashes", p.Name)
	case (p.Min == nil) != (p.Max == nil) || p.Min != nil && *p.Min > *p.Max:
		return errors.New("give both min and max, the first no larger than the second")
	case p.Min != nil && p.Replicas != nil:
		return errors.New("give either replicas, or min and max for the autoscaler")
	}
	for _, key := range []string{values.ClusterName, values.Namespace, values.Plan, values.Infrastructure, values.NodePools} {
		if _, has := p.Values[key]; has {
			return fmt.Errorf("%s is the whole cluster's, and cannot differ for a pool", key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		if problems := append(content.IsLabelKey(key), content.IsLabelValue(p.Labels[key])...); len(problems) > 0 {
			return fmt.Errorf("the label %q is invalid: %s", key, problems[0])
		}
	}
	for _, text := range p.Taints {
		taint := parseTaint(text)
		effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
		if !slices.Contains(effects, taint.Effect) || len(content.IsLabelKey(taint.Key))+len(content.IsLabelValue(taint.Value)) > 0 {
			return fmt.Errorf("the taint %q is invalid; write KEY=VALUE:EFFECT, with NoSchedule, PreferNoSchedule or NoExecute", text)
		}
	}
	return nil
}

func parseTaint(text string) nodes.Taint {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	return nodes.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
}
