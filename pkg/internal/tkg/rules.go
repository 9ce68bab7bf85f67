package tkg

import (
	_ "embed" // for rules.yaml
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed rules.yaml
var rulesFile []byte

type ruleSet struct {
	Text       *regexp.Regexp                         `yaml:"text"`
	Structured []string                               `yaml:"structured"`
	Choices    map[string][]string                    `yaml:"choices"`
	Optional   []string                               `yaml:"optional"`
	Unlisted   []string                               `yaml:"unlisted"`
	Fixed      map[string]string                      `yaml:"fixed"`
	Networks   map[string]map[string]string           `yaml:"networks"`
	OS         map[string]string                      `yaml:"os"`
	Excuses    []struct{ Field, Message, Why string } `yaml:"excuses"`
	Checks     []check                                `yaml:"checks"`
	Clouds     map[string]cloud                       `yaml:"clouds"`
}

type cloud struct {
	// Prefixes start the keys that are for this cloud alone, beside those that start with its name.
	Prefixes []string `yaml:"prefixes"`
	// Asks describes the keys that the Tanzu CLI read from a live server, and Hints those whose placeholders may stay unfilled.
	Asks  map[string]string `yaml:"asks"`
	Hints map[string]string `yaml:"hints"`
	// A size gives a value to each key of ControlPlane or Workers; without Sizes it is that value.
	// AllMachines has the keys that stand in for both.
	Sizes        map[string][]string `yaml:"sizes"`
	ControlPlane []string            `yaml:"controlPlane"`
	Workers      []string            `yaml:"workers"`
	AllMachines  []string            `yaml:"allMachines"`
	// OnePool keeps the workers of a prod plan together.
	OnePool bool `yaml:"onePool"`
	// MachineImage names a list in the TKr BOM, or a map of lists by a key's value, and the keys that
	// an entry's fields go to.
	MachineImage struct {
		List   string            `yaml:"list"`
		By     string            `yaml:"by"`
		Fields map[string]string `yaml:"fields"`
	} `yaml:"machineImage"`
	ContainerImages map[string]struct {
		Component string `yaml:"component"`
		Image     string `yaml:"image"`
	} `yaml:"containerImages"`
}

var rules = sync.OnceValue(func() (parsed ruleSet) {
	if err := yaml.Unmarshal(rulesFile, &parsed); err != nil {
		panic(err) // the file is embedded, so every test of this package would show it
	}
	return parsed
})

// excuse returns why a validation error does not count in one of Tanzu's plans, or "".
func excuse(field, message string) string {
	for _, known := range rules().Excuses {
		if strings.HasPrefix(field, known.Field) && strings.Contains(message, known.Message) {
			return known.Why
		}
	}
	return ""
}

// isOptional reports whether a variable of Tanzu's components is empty where nothing sets it.
func isOptional(name string) bool { return slices.Contains(rules().Optional, name) }
