// Package pools adds node pools to a cluster's manifest. A pool is a copy of the plan's own workers, so it needs no
// knowledge of the provider.
package pools

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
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

var fields = []string{"name", "replicas", "min", "max", "zone", "from", "labels", "taints", "values"}

// Parse reads the value of NODE_POOLS.
func Parse(value values.Value) (list []Pool, err error) {
	roots, err := yamldoc.Read(values.NodePools, []byte(value.Text))
	if err != nil || len(roots) == 0 {
		return nil, err
	}
	switch {
	case len(roots) > 1 || roots[0].Kind != yaml.SequenceNode:
		return nil, fmt.Errorf("%s: %s must be a list, such as [{name: gpu, replicas: 2}]", value.Source, values.NodePools)
	case len(roots[0].Content) > MaxPools:
		return nil, fmt.Errorf("%s: %s has more than %d pools", value.Source, values.NodePools, MaxPools)
	}
	var faults []error
	for i, item := range roots[0].Content {
		pool, err := parsePool(item, value.Source)
		if err == nil && slices.ContainsFunc(list, func(other Pool) bool { return other.Name == pool.Name }) {
			err = fmt.Errorf("the name %s is taken by an earlier pool", pool.Name)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %s[%d]: %w", value.Source, values.NodePools, i, err))
		}
		list = append(list, pool)
	}
	return list, errors.Join(faults...)
}

func parsePool(item *yaml.Node, source string) (pool Pool, err error) {
	if item.Kind != yaml.MappingNode && item.Kind != yaml.AliasNode {
		return pool, errors.New("a pool is a map, such as {name: gpu, replicas: 2}")
	}
	given, err := values.ParseFile(values.NodePools, []byte(values.Flow(item)))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if field := given[key]; field != nil && err == nil {
			err = pool.read(strings.ToLower(key), *field)
		}
	}
	for _, value := range pool.Values {
		if value != nil {
			value.Source = source
		}
	}
	if err != nil {
		return pool, err
	}
	return pool, pool.Check()
}

func (p *Pool) read(name string, field values.Value) (err error) {
	isMap := field.Structured && strings.HasPrefix(field.Text, "{")
	switch name {
	case "name":
		p.Name = field.Text
	case "zone":
		p.Zone = field.Text
	case "from":
		p.From = field.Text
	case "replicas":
		p.Replicas, err = parseCount(name, field.Text)
	case "min":
		p.Min, err = parseCount(name, field.Text)
	case "max":
		p.Max, err = parseCount(name, field.Text)
	case "taints":
		if !field.Structured {
			p.Taints = []string{field.Text}
		} else if yaml.Unmarshal([]byte(field.Text), &p.Taints) != nil {
			return errors.New(`taints must be a list, such as ["gpu=true:NoSchedule"]`)
		}
	case "labels":
		if !isMap || yaml.Unmarshal([]byte(field.Text), &p.Labels) != nil {
			return errors.New("labels must be a map, such as {team: ml}")
		}
	case "values":
		if !isMap {
			return errors.New("values must be a map of the plan's variables")
		}
		p.Values, err = values.ParseFile(values.NodePools, []byte(field.Text))
	default:
		return fmt.Errorf("unknown field %q (fields: %s)%s", field.Key, strings.Join(fields, ", "), message.DidYouMean(name, fields))
	}
	if field.Structured && (name == "name" || name == "zone" || name == "from") {
		return fmt.Errorf("%s must be one word", name)
	}
	return err
}

func parseCount(name, text string) (*int, error) {
	count, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return nil, fmt.Errorf("%s must be a whole number, 0 or more", name)
	}
	return new(int(count)), nil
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

func parseTaint(text string) corev1.Taint {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
}

// Encode writes pools as Parse reads them.
func Encode(list []Pool) string {
	items := make([]string, len(list))
	for i, pool := range list {
		items[i] = pool.encode()
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (p Pool) encode() string {
	var parts []string
	add := func(name, text string, has bool) {
		if has {
			parts = append(parts, yamldoc.Quote(name)+": "+text)
		}
	}
	addCount := func(name string, count *int) {
		if count != nil {
			add(name, strconv.Itoa(*count), true)
		}
	}
	add("name", yamldoc.Quote(p.Name), true)
	addCount("replicas", p.Replicas)
	addCount("min", p.Min)
	addCount("max", p.Max)
	add("zone", yamldoc.Quote(p.Zone), p.Zone != "")
	add("from", yamldoc.Quote(p.From), p.From != "")
	var labels, taints, given []string
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		labels = append(labels, yamldoc.Quote(key)+": "+yamldoc.Quote(p.Labels[key]))
	}
	for _, taint := range p.Taints {
		taints = append(taints, yamldoc.Quote(taint))
	}
	for _, key := range slices.Sorted(maps.Keys(p.Values)) {
		switch value := p.Values[key]; {
		case value == nil:
			given = append(given, yamldoc.Quote(key)+": null")
		case value.Structured:
			given = append(given, yamldoc.Quote(value.Key)+": "+value.Text)
		default:
			given = append(given, yamldoc.Quote(value.Key)+": "+yamldoc.Quote(value.Text))
		}
	}
	add("labels", "{"+strings.Join(labels, ", ")+"}", labels != nil)
	add("taints", "["+strings.Join(taints, ", ")+"]", taints != nil)
	add("values", "{"+strings.Join(given, ", ")+"}", given != nil)
	return "{" + strings.Join(parts, ", ") + "}"
}
