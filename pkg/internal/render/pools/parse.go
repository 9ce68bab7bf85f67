package pools

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

var fields = []string{"name", "replicas", "min", "max", "zone", "from", "labels", "taints", "values"}

// Parse reads the value of NODE_POOLS.
func Parse(value values.Value) (list []Pool, err error) {
	bad := func(format string, args ...any) error {
		return values.Bad(values.NodePools, value.Source, fmt.Errorf(format, args...))
	}
	roots, err := yamldoc.ReadTyped(values.NodePools, []byte(value.Text))
	switch {
	case err != nil:
		return nil, bad("%w", err)
	case len(roots) == 0:
		return nil, nil
	case len(roots) > 1 || roots[0].Kind != yaml.SequenceNode:
		return nil, bad("%s must be a list, such as [{name: gpu, replicas: 2}]", values.NodePools)
	case len(roots[0].Content) > MaxPools:
		return nil, bad("%s has more than %d pools", values.NodePools, MaxPools)
	}
	var faults []error
	for i, item := range roots[0].Content {
		pool, err := parsePool(item, value.Source)
		if err == nil && slices.ContainsFunc(list, func(other Pool) bool { return other.Name == pool.Name }) {
			err = fmt.Errorf("the name %s is taken by an earlier pool", pool.Name)
		}
		if err != nil {
			faults = append(faults, bad("%s[%d]: %w", values.NodePools, i, err))
		}
		list = append(list, pool)
	}
	return list, errors.Join(faults...)
}

func parsePool(item *yaml.Node, source values.Source) (pool Pool, err error) {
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
