package boot

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// flags checks the extra arguments of a program.
func (c *checker) flags(program, field string, args []bootstrapv1.Arg) {
	for _, arg := range args {
		at, value := field+"["+arg.Name+"]", ptr.Deref(arg.Value, "")
		// The programs read an underscore in a flag's name as a dash.
		name := strings.ReplaceAll(arg.Name, "_", "-")
		switch {
		case isFilledLater(name), program == kubelet && !c.ControlPlane && strings.HasPrefix(name, "windows-"):
		case strings.HasPrefix(name, "-"):
			c.report(Certain, at, program+" would exit, since kubeadm adds the dashes itself", "write "+strings.TrimLeft(name, "-"))
		default:
			flagType, known := c.checkName(program, flagFact, name, at)
			if known && !isFilledLater(value) {
				c.flagValue(program, name, flagType, value, at)
			}
			if program == kubelet && name == "node-labels" {
				c.nodeLabels(value, at)
			}
		}
	}
}

// lastValue returns the value that counts for a flag, or "".
func lastValue(args []bootstrapv1.Arg, name string) (value string) {
	for _, arg := range args {
		if arg.Name == name {
			value = ptr.Deref(arg.Value, "")
		}
	}
	return value
}

// checkName adds a problem for a name that a program lacks at the node's version, and else returns its fact's value.
func (c *checker) checkName(program, kind, name, field string) (string, bool) {
	if !c.minor.isKnown() {
		if c.minor != "" && !slices.ContainsFunc(c.problems, func(p Problem) bool { return p.Certainty == Unchecked }) {
			note := fmt.Sprintf("lcm has no data on Kubernetes %s, so flags and feature gates were not checked", c.minor)
			c.report(Unchecked, "", note, "")
		}
		return "", false
	}
	value, known := c.minor.lookup(program, kind, name)
	if known {
		return value, true
	}
	noun := map[string]string{flagFact: "flag", gateFact: "feature gate", pluginFact: "admission plugin"}[kind]
	problem := c.report(Certain, field, fmt.Sprintf("%s %s would exit, since it has no %s %q", program, c.minor, noun, name), "remove it")
	if history := c.minor.history(program, kind, name); history != "" {
		problem.Fix += "; " + history
	} else {
		problem.Nearest, problem.Fix = message.Nearest(name, c.minor.names(program, kind)), "correct or remove it"
	}
	return "", false
}

// A flagForm is what a flag takes in every version: a list of items, or one.
type flagForm struct{ item, want string }

func (f flagForm) pattern() *regexp.Regexp {
	return regexp.MustCompile("^(" + f.item + ")(,(" + f.item + "))*$")
}

var flagForms = map[string]flagForm{
	"tls-min-version":         {"VersionTLS1[0-3]", "a name such as VersionTLS12"},
	"service-node-port-range": {`\d+([-+]\d+)?`, "a range such as 30000-32767"},
	"cgroup-driver":           {"systemd|cgroupfs", "systemd or cgroupfs"},
	"register-with-taints":    {`[^:,]+(:(NoSchedule|PreferNoSchedule|NoExecute))?`, "taints such as KEY=VALUE:NoSchedule"},
}

func (c *checker) flagValue(program, name, flagType, value, field string) {
	if want := misfit(flagType, value); want != "" {
		c.report(Certain, field, fmt.Sprintf("%s would exit, since it cannot read the value of --%s", program, name), "give "+want)
	}
	if form, has := flagForms[name]; has && value != "" && !form.pattern().MatchString(value) {
		c.report(Certain, field, fmt.Sprintf("%s would exit, since it does not take this value of --%s", program, name), "give "+form.want)
	}
	switch {
	case name == "feature-gates":
		c.gates(program, value, field)
	case program == apiServer && strings.HasSuffix(name, "able-admission-plugins") && value != "": // enable- and disable-
		for plugin := range strings.SplitSeq(value, ",") {
			c.checkName(program, pluginFact, plugin, field)
		}
	case name == "cloud-provider" && c.minor >= "31" && value != "" && value != "external":
		c.report(Likely, field, fmt.Sprintf("%s %s has no cloud provider built in, and would exit", program, c.minor),
			"give external, and install the cloud's controller manager")
	case program == kubelet && strings.ContainsAny(strings.TrimSpace(value), " \t") && !strings.ContainsAny(value, `"'`):
		c.report(Likely, field, "systemd would split this value at its spaces, and the kubelet would exit", "take the spaces out")
	}
}

// misfit returns what a flag of a type takes, if the value is no such thing.
func misfit(flagType, value string) (want string) {
	var err error
	switch flagType {
	case "bool":
		_, err = strconv.ParseBool(value)
		want = "true or false"
	case "int", "int64":
		_, err = strconv.ParseInt(value, 0, 64)
		want = "a whole number"
	case "int32":
		_, err = strconv.ParseInt(value, 0, 32)
		want = "a whole number of 32 bits"
	case "uint", "uint64":
		_, err = strconv.ParseUint(value, 0, 64)
		want = "a whole number, 0 or more"
	case "float", "float32", "float64":
		_, err = strconv.ParseFloat(value, 64)
		want = "a number"
	case "duration":
		_, err = time.ParseDuration(value)
		want = "a duration with its unit, such as 90s"
	case "ip":
		if value != "" && net.ParseIP(strings.TrimSpace(value)) == nil {
			return "an IP address"
		}
	}
	if err == nil {
		return ""
	}
	return want
}

func (c *checker) gates(program, list, field string) {
	for entry := range strings.SplitSeq(list, ",") {
		if entry == "" {
			continue
		}
		name, text, _ := strings.Cut(entry, "=")
		name = strings.TrimSpace(name)
		enabled, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			c.report(Certain, field, fmt.Sprintf("%s would exit, since the gate %q is neither true nor false", program, name),
				"write NAME=true or NAME=false, with commas between")
			continue
		}
		// Newer versions take the component's name before a gate's.
		if component, gate, found := strings.Cut(name, ":"); found && program != kubelet && c.minor >= "31" && component == "kube" {
			name = gate
		}
		locked, known := c.checkName(program, gateFact, name, field)
		if known && locked == strconv.FormatBool(!enabled) {
			c.report(Certain, field, fmt.Sprintf("%s %s would exit, since the gate %s is locked to %s", program, c.minor, name, locked),
				"remove it")
		}
	}
}
