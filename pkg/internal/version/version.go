// Package version knows lcm's own version, and judges the files that require one.
package version

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/module"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

const (
	// Name is lcm's own under requires.
	Name = "lcm"
	// next is the release that this source leads to.
	next       = "v0.2.0"
	modulePath = "github.com/capi-lcm/lcm"
)

// linked is set by the linker, in `make build`, `make install` and a release.
var linked string

// Current returns the version of the release, also where lcm is another program's library.
func Current() string {
	if linked != "" {
		return linked
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, used := range append(build.Deps, &build.Main) {
			if used.Path == modulePath && used.Replace == nil && strings.HasPrefix(used.Version, "v") &&
				!module.IsPseudoVersion(used.Version) {
				return used.Version
			}
		}
	}
	return next + "-dev"
}

// CheckRequired refuses a document whose spec.requires.lcm rules this lcm out. It comes before all other checks, since such a
// document may have fields that this lcm does not know.
func CheckRequired(file string, root *yaml.Node) error {
	node := yamldoc.Field(yamldoc.Field(yamldoc.Field(root, "spec"), "requires"), Name)
	if node == nil {
		return nil
	}
	wanted, err := semver.NewConstraint(node.Value)
	if err != nil || node.Value == "" || strings.Contains(node.Value, "||") {
		return fmt.Errorf("%s:%d: requires.lcm must be one range of versions in quotes, such as \">=0.2\"", file, node.Line)
	}
	own, err := semver.NewVersion(Current())
	if err != nil {
		return err
	}
	if !wanted.Check(semver.New(own.Major(), own.Minor(), own.Patch(), "", "")) {
		return fmt.Errorf("%s requires lcm %s, and this is %s; install such a version", file, node.Value, Current())
	}
	return nil
}
