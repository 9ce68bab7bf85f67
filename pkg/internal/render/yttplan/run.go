package yttplan

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
)

// Run renders the pass over objects, which are nil for a plan.
func (p *Pass) Run(ctx context.Context, objects []*manifest.Object) (result []*manifest.Object, remarks Remarks, err error) {
	job, isPlan := p.job, objects == nil
	if len(p.reached()) == 0 {
		return objects, remarks, nil
	}
	// A pass that only adds objects need not be handed the others.
	var untouched []*manifest.Object
	if !p.Mentions("overlay/", "@lcm:manifest", ytt.ManifestFile, "data.list(") {
		untouched, objects = objects, nil
	}
	if len(objects) > 0 || p.Mentions(ytt.ManifestFile) {
		job.Manifest, err = asJSON(objects)
		if err != nil {
			return nil, remarks, err
		}
	}
	result, remarks, err = p.run(ctx, job)
	if isPlan {
		p.attribute(result)
	} else {
		p.trace(objects, result)
	}
	return slices.Concat(untouched, result), remarks, err
}

// RunBeside renders the pass by itself. It can read some objects as the manifest, and cannot change them.
func (p *Pass) RunBeside(ctx context.Context, objects []*manifest.Object) ([]*manifest.Object, Remarks, error) {
	job := p.job
	if p.Mentions(ytt.ManifestFile) {
		data, err := asJSON(objects)
		if err != nil {
			return nil, Remarks{}, err
		}
		job.Files = append(slices.Clip(job.Files), ytt.File{Name: ytt.ManifestFile, Data: data, Mark: ytt.Data})
	}
	return p.run(ctx, job)
}

func asJSON(objects []*manifest.Object) ([]byte, error) {
	contents := make([]map[string]any, len(objects))
	for i, object := range objects {
		contents[i] = object.Object
	}
	return json.Marshal(contents)
}

func (p *Pass) run(ctx context.Context, job ytt.Job) (result []*manifest.Object, remarks Remarks, err error) {
	// Bind has run the schema's validations.
	job.SkipValidation = p.hasSchema
	output, err := p.runner.Run(ctx, job)
	if err == nil {
		result, remarks, err = Decode(output.Documents)
	}
	if err != nil {
		return nil, remarks, fmt.Errorf("%s: %w", p.Name, err)
	}
	for _, name := range output.Read {
		p.read.Store(name, true)
	}
	for i, warning := range remarks.Warnings {
		remarks.Warnings[i] = p.Name + ": " + p.runner.WithoutSecrets(warning)
	}
	return result, remarks, nil
}

// Decode reads ytt's output.
func Decode(documents []ytt.Document) (objects []*manifest.Object, remarks Remarks, err error) {
	for _, document := range documents {
		var value any
		if err := kjson.Unmarshal(document.JSON, &value); err != nil {
			return nil, remarks, err
		}
		found, err := manifest.FromValue(value)
		if err != nil {
			return nil, remarks, fmt.Errorf("%s: %w (an overlay needs #@overlay/match above its ---)", document.Place, err)
		}
		for _, object := range found {
			if remarks.take(object) {
				continue
			}
			object.File = document.Place
			if len(found) == 1 {
				for _, part := range document.Parts {
					object.Parts = append(object.Parts, manifest.Part{Path: part.Path, Place: part.Place})
				}
			}
			objects = append(objects, object)
		}
	}
	return objects, remarks, nil
}

// attribute notes the fields of a plan that hold exactly what the user gave for a variable. ytt
// does not say where a value went, so this is all that can be known.
func (p *Pass) attribute(objects []*manifest.Object) {
	given := map[any][]string{}
	for _, variable := range p.Variables {
		switch value := p.Values[variable.Name]; value.(type) {
		case string, int64:
			if variable.Source.IsKnown() && variable.Source != values.Default {
				given[value] = append(given[value], variable.Name)
			}
		}
	}
	for _, object := range objects {
		manifest.Walk(object.Object, func(path manifest.Path, value any) {
			switch value.(type) {
			case string, int64:
				if names := given[value]; names != nil {
					object.Slots = append(object.Slots, manifest.Slot{Path: slices.Clone(path), Variables: names})
					if kinds.IsSecretEntry(object.GroupKind(), path) {
						p.set.Hide(fmt.Sprint(value))
					}
				}
			}
		})
	}
}

// trace links each changed object to what it was, so that a finding can name the overlay at fault.
func (p *Pass) trace(before, after []*manifest.Object) {
	earlier := make(map[manifest.Key]*manifest.Object, len(before))
	for _, object := range before {
		earlier[object.Key()] = object
	}
	for i, object := range after {
		previous := earlier[object.Key()]
		if previous != nil && reflect.DeepEqual(previous.Object, object.Object) {
			after[i] = previous
			delete(earlier, object.Key())
			continue
		}
		object.Overlay, object.Before, object.File, object.Parts = p.Name, previous, "", nil
	}
}

// Fingerprint returns bytes that differ wherever the files or values of two passes do.
func (p *Pass) Fingerprint() []byte {
	fingerprint := fmt.Appendf(nil, "%q", p.job.Values)
	for _, file := range p.job.Files {
		fingerprint = fmt.Appendf(fingerprint, "%q%q", file.Name, file.Data)
	}
	return fingerprint
}
