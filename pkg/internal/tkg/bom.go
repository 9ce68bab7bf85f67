// Package tkg reads Tanzu Kubernetes Grid's formats. It is an adapter: it turns a TKG BOM with its
// providers image into an ordinary BOM and bundles for the resolver, and renders their
// TemplateDefinition plans for the renderer. Neither imports it.
package tkg

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// A bom is what lcm reads of a TKG BOM or of a TKr BOM.
type bom struct {
	Default struct {
		Release string `yaml:"k8sVersion"`
	} `yaml:"default"`
	Release struct {
		Version string `yaml:"version"`
	} `yaml:"release"`
	Components  map[string][]component `yaml:"components"`
	ImageConfig struct {
		Repository string `yaml:"imageRepository"`
	} `yaml:"imageConfig"`
	TKr image `yaml:"tkr-bom"`

	root *yaml.Node
}

type component struct {
	Version string           `yaml:"version"`
	Images  map[string]image `yaml:"images"`
}

type image struct {
	Repository string `yaml:"imageRepository"`
	Path       string `yaml:"imagePath"`
	Tag        string `yaml:"tag"`
}

// IsBOM reports whether a file is a TKG or TKr BOM, which unlike lcm's own has no kind.
func IsBOM(file string, data []byte) bool {
	// This spares a second parse of nearly every other BOM. The zero is for UTF-16.
	if !bytes.Contains(data, []byte("imageConfig")) && !bytes.Contains(data, []byte{0}) {
		return false
	}
	root, err := yamldoc.One(file, data)
	return err == nil && yamldoc.Field(root, "kind") == nil && yamldoc.Field(root, "release") != nil
}

func parseBOM(file string, data []byte) (*bom, error) {
	root, err := yamldoc.One(file, data)
	if err != nil {
		return nil, err
	}
	parsed := &bom{root: root}
	if err := root.Decode(parsed); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return parsed, nil
}

// component returns the first of a component's versions, or an empty one.
func (b *bom) component(name string) component {
	if versions := b.Components[name]; len(versions) > 0 {
		return versions[0]
	}
	return component{}
}

// reference returns an image's full name. custom replaces the BOM's repository, not the image's own.
func (b *bom) reference(of image, custom string) string {
	return strings.TrimSuffix(cmp.Or(of.Repository, custom, b.ImageConfig.Repository), "/") + "/" + of.Path + ":" + of.Tag
}

// isBOMName reports whether the templates would decode a file as a BOM.
func isBOMName(name string) bool {
	return strings.HasPrefix(name, "tkg-bom") || strings.HasPrefix(name, "tkr-bom") || strings.HasPrefix(name, "bom")
}
