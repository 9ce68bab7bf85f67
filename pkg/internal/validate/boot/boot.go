// Package boot finds what would keep a kubeadm node from starting: what kubeadm, the control plane's programs, the
// kubelet, cloud-init or Ignition would refuse.
package boot

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/blang/semver/v4"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// A Certainty says how sure a problem is.
type Certainty int

// The certainties.
const (
	// Certain is for what the real program refuses.
	Certain Certainty = iota
	// Likely is for what depends on the node.
	Likely
	// Unchecked says that a check could not run.
	Unchecked
)

// A Problem is one thing that a node would trip over.
type Problem struct {
	Certainty Certainty
	// Field is a path as the API server writes it, within what was checked.
	Field, Message, Nearest, Fix string
}

// A Node is what a machine boots from.
type Node struct {
	Config *bootstrapv1.KubeadmConfigSpec
	// Version is that of Kubernetes, or "".
	Version      string
	ControlPlane bool
	// Joins is the config of the control plane that the node joins, or nil.
	Joins *bootstrapv1.KubeadmConfigSpec
}

type checker struct {
	Node
	minor    minor
	problems []Problem
}

func newChecker(node Node) *checker {
	c := &checker{Node: node}
	if version, err := semver.ParseTolerant(node.Version); err == nil && version.Major == 1 {
		c.minor = minor(fmt.Sprint(version.Minor))
	}
	return c
}

// CheckAPIServer returns the problems of flags that a stack other than kubeadm passes to the API server of a version.
func CheckAPIServer(version string, flags map[string]string) []Problem {
	c := newChecker(Node{Version: version, ControlPlane: true})
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		c.flags(apiServer, "flags", []bootstrapv1.Arg{{Name: name, Value: new(flags[name])}})
	}
	return c.problems
}

// Check returns the problems of a node's config.
func Check(node Node) []Problem {
	c := newChecker(node)
	if node.ControlPlane {
		c.clusterConfiguration()
		c.volumes()
		c.registration("initConfiguration.nodeRegistration", node.Config.InitConfiguration.NodeRegistration)
		c.etcdDisk()
		c.adminConfig()
	} else {
		c.unreadByWorkers()
	}
	c.joinConfiguration()
	c.doubtIfEdited()
	if node.Config.Format == bootstrapv1.Ignition {
		c.ignition()
	} else {
		c.cloudConfig()
	}
	return c.problems
}

func (c *checker) report(certainty Certainty, field, message, fix string) *Problem {
	c.problems = append(c.problems, Problem{Certainty: certainty, Field: field, Message: message, Fix: fix})
	return &c.problems[len(c.problems)-1]
}

// placeholder matches what cloud-init, a script or a provider's controller fills in later, such as {{ x }}, $X or [[[ .X ]]].
var placeholder = regexp.MustCompile(`\{\{|\{%|\$|\[\[.+\]\]|\(\(.+\)\)|<<.+>>|<%.+%>|%%\w+%%|@@\w+@@|__[A-Z][A-Z0-9_]*__`)

func isFilledLater(value string) bool { return placeholder.MatchString(value) }

// doubtIfEdited makes no problem certain in a config that the node's own commands rewrite.
func (c *checker) doubtIfEdited() {
	if len(c.problems) == 0 || !slices.ContainsFunc(c.scripts(), editsConfig) {
		return
	}
	for i := range c.problems {
		if problem := &c.problems[i]; problem.Certainty == Certain {
			problem.Certainty, problem.Message = Likely, problem.Message+", unless a command of the node rewrites it"
		}
	}
}
