// Package layout knows what the files of a bundle mean.
package layout

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// The fixed paths of a bundle.
const (
	MetadataFile       = "metadata.yaml"
	SchemaFile         = "schema.yaml"
	ExampleFile        = "example.yaml"
	PlansDir           = "plans/"
	PoliciesDir        = "policies/"
	TestsDir           = "tests/"
	LibDir             = "lib/"
	AdaptersDir        = "adapters/"
	ResourcesDir       = "resources/"
	TKGDir             = "tkg/"
	TKGPlans           = TKGDir + "plans/"
	ClusterOverlays    = "overlays/cluster/"
	ComponentsOverlays = "overlays/components/"
)

// ClassFile returns the file that defines a ClusterClass.
func ClassFile(class string) string { return "clusterclass-" + class + ".yaml" }

// Components returns the name of a provider's components file, or "" where it has none.
func Components(files fileset.Set, provider, declared string) (string, error) {
	if declared != "" {
		if !files.Has(declared) {
			err := fmt.Errorf("components: the bundle has no file %s%s", declared, message.DidYouMean(declared, files.Names()))
			return "", message.NotFound(err)
		}
		return declared, nil
	}
	kind := string(label.TypeOf(provider))
	names := []string{label.TypeOf(provider).ComponentsFile(), "components.yaml"}
	if provider == label.CertManagerName {
		names = append([]string{"cert-manager.yaml"}, names...)
	}
	if index := slices.IndexFunc(names, files.Has); index >= 0 {
		return names[index], nil
	}
	found := matching(files, kind+"-components*.yaml")
	if len(found) == 0 {
		// Some releases have a name of their own, such as runtime-extensions-components.yaml.
		found = matching(files, kind+"*-components*.yaml")
	}
	switch len(found) {
	case 0:
		return "", nil
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("several components files fit (%s); name one with `components` in the BOM's entry or in provider.yaml",
		message.List(found))
}

// IsBundle reports whether any of the files makes a bundle. A provider's prerequisite may release only an install.yaml.
func IsBundle(files fileset.Set) bool {
	return files.Has("install.yaml") || slices.ContainsFunc(files.Names(), func(name string) bool {
		return name != ExampleFile && !IsTestFile(name) && IsRead(name)
	})
}

// IsRead reports whether a file has a meaning in a bundle.
func IsRead(name string) bool {
	patterns := []string{
		bundle.ProviderFile, MetadataFile, SchemaFile, ExampleFile, "*components*.yaml", "cluster-template*.yaml", "clusterclass-*.yaml",
		"cert-manager.yaml",
	}
	fits := func(pattern string) bool { return matches(pattern, name) }
	return IsTestFile(name) || slices.ContainsFunc(patterns, fits) || IsYtt(name) || isUnder(name, TKGDir, PoliciesDir)
}

// IsYtt reports whether a file is in one of the folders that go to ytt.
func IsYtt(name string) bool {
	return isUnder(name, PlansDir, LibDir, AdaptersDir, ResourcesDir, ClusterOverlays, ComponentsOverlays)
}

func isUnder(name string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(name, dir) })
}

// readmeOrLicence leaves out names such as license.key and license-key.txt, which may hold what was paid for.
var readmeOrLicence = regexp.MustCompile(`^(?i:readme|licen[cs]e|copying|notice)(-[A-Z0-9.-]+)?(?i:\.(md|txt|rst|adoc))?$`)

// IsReadmeOrLicence reports whether a file is one of those that a bundle carries for people to read.
func IsReadmeOrLicence(name string) bool { return readmeOrLicence.MatchString(path.Base(name)) }

func matching(files fileset.Set, pattern string) []string {
	return slices.DeleteFunc(files.Names(), func(name string) bool { return !matches(pattern, name) })
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // the patterns are this package's own
	return ok
}

// HasResources reports whether a bundle has objects for workload clusters.
func HasResources(files fileset.Set) bool { return len(files.Under(ResourcesDir)) > 0 }

// HasOverlays reports whether a bundle has overlays for clusters or for components.
func HasOverlays(files fileset.Set) bool {
	return len(files.Under(ClusterOverlays))+len(files.Under(ComponentsOverlays)) > 0
}

// The files of a test, in its folder.
const (
	TestValues   = "values.yaml"
	TestExpected = "expected.yaml"
	TestError    = "error.txt"
)

// IsTestFile reports whether a file is part of one of a bundle's tests.
func IsTestFile(name string) bool {
	return matches(TestsDir+"*/*", name) && slices.Contains([]string{TestValues, TestExpected, TestError}, path.Base(name))
}

var schemaKey = regexp.MustCompile(`(?m)^(\w+):`)

// SchemaKeys returns the variables that the text of a schema spells out.
func SchemaKeys(schema []byte) (keys []string) {
	for _, match := range schemaKey.FindAllSubmatch(schema, -1) {
		keys = append(keys, string(match[1]))
	}
	return keys
}
