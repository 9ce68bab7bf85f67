package boot

import (
	_ "embed"
	"slices"
	"strings"
)

// facts lists what each version of each program knows, in sorted lines. It is searched as text, since a run asks little.
//
//go:embed facts.tsv
var facts string

// The kinds of facts.
const (
	flagFact   = "flag"
	gateFact   = "gate"
	pluginFact = "plugin"
	imageFact  = "image"
)

// The programs.
const (
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	kubelet           = "kubelet"
	kubeadm           = "kubeadm"
)

// A minor is the 34 of Kubernetes 1.34.
type minor string

func (m minor) String() string { return "1." + string(m) }

// A fact holds for one program at some versions. Its value is a flag's type, the value that a gate is locked to, an
// image's tag, or "-".
type fact struct {
	name, value string
	minors      []string
}

// factsOf returns a program's facts of a kind whose names start with a prefix. A tab at its end asks for one name.
func factsOf(program, kind, prefix string) (found []fact) {
	prefix = kind + "\t" + prefix
	start := strings.Index(facts, "\n"+prefix)
	for line := range strings.Lines(facts[start+1:]) {
		if !strings.HasPrefix(line, prefix) {
			break
		}
		columns := strings.Fields(line)
		if slices.Contains(strings.Split(columns[4], ","), strings.TrimPrefix(program, "kube-")) {
			found = append(found, fact{name: columns[1], value: columns[2], minors: strings.Split(columns[3], ",")})
		}
	}
	return found
}

// lookup returns a fact's value at this version, and whether the program knows the name there.
func (m minor) lookup(program, kind, name string) (string, bool) {
	for _, f := range factsOf(program, kind, name+"\t") {
		if slices.Contains(f.minors, string(m)) {
			return f.value, true
		}
	}
	return "", false
}

// isKnown reports whether there are facts on this version.
func (m minor) isKnown() bool {
	_, known := m.lookup(kubelet, flagFact, "config")
	return known
}

// names returns all that a program knows of a kind at this version.
func (m minor) names(program, kind string) (names []string) {
	for _, f := range factsOf(program, kind, "") {
		if slices.Contains(f.minors, string(m)) {
			names = append(names, f.name)
		}
	}
	return names
}

// history says when a name that this version lacks went or comes, or returns "" if no version has it.
func (m minor) history(program, kind, name string) string {
	var minors []string
	for _, f := range factsOf(program, kind, name+"\t") {
		minors = append(minors, f.minors...)
	}
	switch {
	case len(minors) == 0:
		return ""
	case slices.Min(minors) > string(m):
		return "it comes with " + minor(slices.Min(minors)).String()
	}
	return "the last version with it is " + minor(slices.Max(minors)).String()
}
