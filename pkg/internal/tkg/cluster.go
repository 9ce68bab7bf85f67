package tkg

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

// A Cluster is a plan with its values.
type Cluster struct {
	*Plan
	Variables []values.Variable

	values   map[string]values.Value
	required map[string]string
	problems []error
	// pulled holds the BOM of a TKr that the bundle lacks.
	pulled []ytt.File
}

// variableTypes maps the YAML tag of a default to the type of its variable.
var variableTypes = map[string]string{"!!bool": "boolean", "!!int": "integer", "!!seq": "array", "!!map": "object"}

// Bind gives a plan the user's values, and derives the others. It fails only if it cannot do so;
// Problems reports the invalid values.
func (p *Plan) Bind(ctx context.Context, lookup func(key string) (values.Value, bool)) (*Cluster, error) {
	c := &Cluster{Plan: p, values: map[string]values.Value{}, required: map[string]string{}}
	for _, key := range append([]string{values.KubernetesRelease}, p.keys...) {
		value, isSet := lookup(key)
		if !isSet && p.info.Values[strings.ToUpper(key)] != "" {
			value = values.Value{Key: key, Text: p.info.Values[strings.ToUpper(key)], Source: values.Place("TKG's " + configFile)}
			isSet = true
		}
		if !isSet && slices.Contains(p.info.Withheld, key) {
			p.notify.Warnf("%s in the TKG folder's %s is a secret, and is not read from there; pass that file with -f", key, configFile)
		}
		if isSet {
			var err error
			c.values[key], err = Decode(value, p.notify)
			c.problems = append(c.problems, err)
		}
	}
	c.force(customRepository, strings.TrimRight(c.text(customRepository), "/"))
	if strings.Contains(c.text(customRepository), "://") {
		return nil, errScheme
	}
	for _, key := range []string{customCA, proxyCA} {
		if source.IsPEM(c.text(key)) {
			c.force(key, base64.StdEncoding.EncodeToString([]byte(c.text(key))))
		}
	}
	tkr, err := c.chooseTKr(ctx)
	if err != nil {
		return nil, err
	}
	c.deriveAll(tkr)
	c.checkValues()
	for key, why := range p.cloud.Asks {
		if p.reads(key) || c.classReads(key) {
			c.required[key] = why
		}
	}
	for _, key := range p.keys {
		variable := values.Variable{
			Name: key, Type: cmp.Or(variableTypes[p.defaults[key].Tag], "string"), Default: p.defaultOf(key),
			Description: c.required[key], Required: c.required[key] != "", Owner: p.owner,
		}
		if value, isSet := c.values[key]; isSet && (value.Text != "" || !variable.Required) {
			variable.Source = value.Source
		}
		c.Variables = append(c.Variables, variable)
	}
	_, err = c.dataValues(p.definition)
	c.problems = append(c.problems, err)
	return c, nil
}

// Matters reports whether a key is of use for a workload cluster of the plan's provider.
func (c *Cluster) Matters(key string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	for name, other := range rules().Clouds {
		if name != c.provider && (hasPrefix(strings.ToUpper(name)+"_") || slices.ContainsFunc(other.Prefixes, hasPrefix)) {
			return false
		}
	}
	return !slices.ContainsFunc(rules().Unlisted, hasPrefix)
}

// Problems returns all faults in the values, or nil.
func (c *Cluster) Problems() error { return errors.Join(c.problems...) }

// Value returns what a key has, given or derived.
func (c *Cluster) Value(key string) (values.Value, bool) {
	value, isSet := c.values[key]
	return value, isSet
}

// Default returns a key's default, or nil.
func (c *Cluster) Default(key string) any {
	content, _ := new(yamldoc.Converter).Value(c.defaults[key]) // a default that is no plain YAML counts as none
	return content
}

func (c *Cluster) chooseTKr(ctx context.Context) (*bom, error) {
	release := strings.NewReplacer("---", "+", "_", "+").Replace(cmp.Or(c.text(values.KubernetesRelease), c.bom.Default.Release))
	if found := c.tkrs[release]; found != nil {
		return found, nil
	}
	if !c.info.Pull {
		known := slices.Sorted(maps.Keys(c.tkrs))
		return nil, message.NotFound(fmt.Errorf("unknown TKr %s; put its BOM beside %s, or choose one of: %s",
			release, c.info.BOM, message.List(known)))
	}
	name, file, err := (&Puller{Fetcher: c.fetcher, Setting: c.text}).pullTKr(ctx, c.bom, release)
	if err != nil {
		return nil, err
	}
	data, err := fileset.Set{name: file}.Text(name)
	if err != nil {
		return nil, err
	}
	c.pulled = []ytt.File{{Name: name, Data: data, Mark: ytt.TextPlain}}
	return parseBOM(name, data)
}

// dataValues returns the values that a definition declares, as YAML.
func (c *Cluster) dataValues(d *definition) ([]byte, error) {
	var out []byte
	var problems []error
	for _, key := range d.keys {
		if value, isSet := c.values[key]; isSet {
			written, err := typed(key, value, d.defaults[key])
			out = fmt.Appendf(out, "%s: %s\n", yamldoc.Quote(key), written)
			problems = append(problems, err)
		}
	}
	return out, errors.Join(problems...)
}
