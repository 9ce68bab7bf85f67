package values

import "cmp"

// A Source says where a value came from. The zero value means that nothing gave one.
type Source struct {
	kind sourceKind
	// text is what messages call it.
	text string
}

type sourceKind int

const (
	// fromPlace is a place in a file, or a description of how lcm derived the value.
	fromPlace sourceKind = iota + 1
	// fromFlag is an argument, or a flag that stands for one variable.
	fromFlag
	// fromSet is a flag with which the user names the variable.
	fromSet
	fromElsewhere
)

// The sources that have no place.
var (
	SetFlag     = Source{fromSet, "--set"}
	SetFileFlag = Source{fromSet, "--set-file"}
	Argument    = Source{fromFlag, "argument"}
	Environment = Source{fromElsewhere, "environment"}
	Default     = Source{fromElsewhere, "default"}
	FromBOM     = Source{fromElsewhere, "BOM"}
	Stored      = Source{fromElsewhere, "the cluster's record"}
)

// Flag returns the source of a flag that stands for one variable, such as --namespace.
func Flag(name string) Source { return Source{fromFlag, name} }

// Place returns the source FILE:LINE, or one that a few words describe.
func Place(text string) Source { return Source{fromPlace, text} }

func (s Source) String() string { return s.text }

// optionFields has the field of the Go API's options for each flag that gives a value.
var optionFields = map[string]string{
	"--set": "Values.Set", "--set-file": "Values.SetFile",
	"--namespace": "Namespace", "--infrastructure": "Infrastructure", "--plan": "Plan",
	"--kubernetes-version": "KubernetesVersion", "--tkr": "TKr",
	"--control-plane-machine-count": "ControlPlaneMachineCount", "--worker-machine-count": "WorkerMachineCount",
}

// isOption reports whether the source is a flag, which only an error's hint may name.
func (s Source) isOption() bool { return s.IsCommandLine() && s != Argument }

// option is String in the words of the Go API.
func (s Source) option() string { return cmp.Or(optionFields[s.text], s.text) }

// IsKnown reports whether anything gave a value.
func (s Source) IsKnown() bool { return s != Source{} }

// IsCommandLine reports whether the value was typed for this call, as a flag or an argument.
func (s Source) IsCommandLine() bool { return s.kind == fromFlag || s.kind == fromSet }

// IsSet reports whether the value is from --set or --set-file.
func (s Source) IsSet() bool { return s.kind == fromSet }
