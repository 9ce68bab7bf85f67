package component

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

const (
	labelPrefix = "provider." + kinds.CoreGroup + "/"
	// maxConfigMapData is what the server allows in one ConfigMap.
	maxConfigMapData = 1 << 20
)

// OperatorResources returns, for each provider, a namespace, a ConfigMap with its rendered components, and the
// provider that selects it. The operator's own sources can take neither a digest nor an overlay.
// cert-manager is left out, since the operator cannot run without it.
func OperatorResources(ctx context.Context, components []*Component) ([]*manifest.Object, error) {
	var objects []*manifest.Object
	for _, component := range components {
		if component.Bundle.Type() == label.CertManager {
			continue
		}
		own, err := resources(ctx, component)
		if err != nil {
			return nil, component.Bundle.Wrap(err)
		}
		// The first is the namespace, which providers may share.
		if slices.ContainsFunc(objects, func(object *manifest.Object) bool { return object.Key() == own[0].Key() }) {
			own = own[1:]
		}
		objects = append(objects, own...)
	}
	return objects, nil
}

func resources(ctx context.Context, component *Component) ([]*manifest.Object, error) {
	bundle := component.Bundle
	files, err := bundle.Files(ctx, resolve.Remote)
	if err != nil {
		return nil, err
	}
	if _, err := layout.Contract(files, bundle.Version); err != nil {
		return nil, err
	}
	metadata, err := files.Text(layout.MetadataFile)
	if err != nil {
		return nil, err
	}
	content, variables, err := withoutSecrets(component.Ordered())
	if err != nil {
		return nil, err
	}
	object := func(apiVersion, kind, name string) *manifest.Object {
		return manifest.New(map[string]any{
			"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": name, "namespace": component.Namespace},
		})
	}
	namespace := object("v1", kinds.Namespace.Kind, component.Namespace)
	namespace.SetNamespace("")

	// Neither a label nor a name can hold a +.
	version := "v" + strings.ReplaceAll(strings.TrimPrefix(bundle.Version, "v"), "+", "-")
	kind := strings.ReplaceAll(string(bundle.Type()), "-", "")
	selector := map[string]any{labelPrefix + "name": label.Short(bundle.Name), labelPrefix + "type": kind, labelPrefix + "version": version}
	config := object("v1", kinds.ConfigMap.Kind, bundle.Name+"-"+strings.ToLower(version))
	config.Put(selector, "metadata", "labels")
	config.Put(string(metadata), "data", "metadata")
	if err := putComponents(config, content, maxConfigMapData-len(metadata)); err != nil {
		return nil, err
	}

	provider := object("operator."+kinds.CoreGroup+"/v1alpha2", bundle.Type().Kind(), label.Short(bundle.Name))
	provider.Put(version, "spec", "version")
	provider.Put(selector, "spec", "fetchConfig", "selector", "matchLabels")
	if len(variables) == 0 {
		return []*manifest.Object{namespace, config, provider}, nil
	}
	secret := object("v1", kinds.Secret.Kind, bundle.Name+"-variables")
	secret.Put(variables, "stringData")
	provider.Put(secret.GetName(), "spec", "configSecret", "name")
	return []*manifest.Object{namespace, secret, config, provider}, nil
}

var (
	notInName   = regexp.MustCompile(`[^A-Z0-9]+`)
	escapedSlot = regexp.MustCompile(`\$\$\{(LCM_SECRET_\w+)\}`)
)

// withoutSecrets encodes objects for the operator's own substitution: each entry of a Secret becomes
// a variable, so that the ConfigMap does not show it, and every other $ is escaped.
func withoutSecrets(objects []*manifest.Object) (content []byte, variables map[string]any, err error) {
	variables = map[string]any{}
	for i, object := range objects {
		if object.GroupKind() != kinds.Secret {
			continue
		}
		data := kinds.SecretData(object)
		objects[i] = object.Copy()
		delete(objects[i].Object, "stringData")
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if data[key] != "" {
				name := fmt.Sprintf("LCM_SECRET_%d_%s", len(variables)+1, notInName.ReplaceAllString(strings.ToUpper(key), "_"))
				variables[name], data[key] = data[key], "${"+name+"}"
			}
			objects[i].Put(data[key], "data", key)
		}
	}
	content, err = manifest.Encode(objects)
	escaped := bytes.ReplaceAll(content, []byte("$"), []byte("$$"))
	// The variables get their single $ back. In quotes, base64 that looks like a number stays text.
	return escapedSlot.ReplaceAll(escaped, []byte(`"$${$1}"`)), variables, err
}

func putComponents(config *manifest.Object, content []byte, room int) error {
	if len(content) <= room {
		config.Put(string(content), "data", "components")
		return nil
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(content)
	err = errors.Join(err, writer.Close())
	if err == nil && packed.Len() > room {
		err = errors.New("even compressed, the components are larger than the 1 MiB of a ConfigMap")
	}
	config.Put(base64.StdEncoding.EncodeToString(packed.Bytes()), "binaryData", "components")
	config.Put("true", "metadata", "annotations", labelPrefix+"compressed")
	return err
}
