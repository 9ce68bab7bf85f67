package kubetest

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// New returns an empty Server with some kinds, of which each group has one version. They all have one OpenAPI schema, given in YAML.
func New(openAPI string, served ...schema.GroupVersionKind) (*Server, error) {
	var model spec.Schema
	if err := yaml.Unmarshal([]byte(openAPI), &model); err != nil {
		return nil, err
	}
	var names []any
	for _, kind := range served {
		names = append(names, map[string]any{"group": kind.Group, "version": kind.Version, "kind": kind.Kind})
	}
	model.AddExtension("x-kubernetes-group-version-kind", names)
	models := map[string]*spec.Schema{"object": &model}
	converter, err := managedfields.NewTypeConverter(models, false)
	if err != nil {
		return nil, err
	}
	document, err := json.Marshal(map[string]any{"openapi": "3.0.0", "components": map[string]any{"schemas": models}})
	// No object has the resourceVersion 1 on a real server either.
	return &Server{kinds: served, converter: converter, schemas: document, objects: manifest.Index{}, version: 1}, err
}

func pathOf(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

// describe answers a request for the server's kinds or schemas, or returns nil for another path.
func (s *Server) describe(path string) any {
	groups, resources, documents := metav1.APIGroupList{}, metav1.APIResourceList{}, map[string]any{}
	for _, kind := range s.kinds {
		version := kind.GroupVersion()
		if _, isListed := documents[pathOf(version)[1:]]; !isListed && kind.Group != "" {
			only := metav1.GroupVersionForDiscovery{GroupVersion: version.String(), Version: version.Version}
			groups.Groups = append(groups.Groups, metav1.APIGroup{
				Name: kind.Group, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only,
			})
		}
		documents[pathOf(version)[1:]] = map[string]string{"serverRelativeURL": "/openapi/v3" + pathOf(version)}
		if path == pathOf(version) {
			resources.GroupVersion = version.String()
			resources.APIResources = append(resources.APIResources, metav1.APIResource{
				Name: resourceOf(manifest.Key{GroupKind: kind.GroupKind()}).Resource, Kind: kind.Kind, Verbs: []string{"list", "delete"},
				Namespaced: kind.GroupKind() != kinds.Namespace && kind.GroupKind() != kinds.CRD && kind.Kind != "Node",
			})
		}
	}
	switch {
	case path == "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}
	case path == "/apis":
		return groups
	case path == "/openapi/v3":
		return map[string]any{"paths": documents}
	case strings.HasPrefix(path, "/openapi/v3/"):
		return json.RawMessage(s.schemas)
	case resources.GroupVersion != "":
		return resources
	}
	return nil
}
