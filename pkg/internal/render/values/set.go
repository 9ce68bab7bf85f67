package values

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

var (
	// ambient lists variables that a workstation sets for its own use.
	ambient = []string{"HOME", "USER", "USERNAME", "LOGNAME", "HOSTNAME", "PATH", "PWD", "SHELL", "LANG", "TERM", "TMPDIR", "TZ", "EDITOR",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "KUBECONFIG"}
	// clusterctlSettings lists the keys of clusterctl.yaml that are not variables.
	clusterctlSettings = []string{"PROVIDERS", "IMAGES", "CERT-MANAGER", "OVERRIDESFOLDER"}
)

// maxHints limits the names in one report that get a "did you mean", since each such hint searches all other names.
const maxHints = 50

// A Set looks variables up in flags, then the environment, then files, and remembers which were asked for.
type Set struct {
	flags, files Layer
	// defaults are the BOM's. They rank lowest, and are neither reported as unused nor stored with a cluster.
	defaults Layer
	env      func(name string) (string, bool)
	notify   *message.Notifier

	mu    sync.Mutex
	asked map[string]string
	used  Layer
}

// New returns a Set. env may be nil.
func New(flags Layer, env func(name string) (string, bool), files Layer, notifier *message.Notifier) *Set {
	if env == nil {
		env = func(string) (string, bool) { return "", false }
	}
	set := &Set{flags: flags, env: env, files: files, notify: notifier, asked: map[string]string{}, used: Layer{}}
	for _, layer := range []Layer{flags, files} {
		for _, value := range layer {
			set.hide(value)
		}
	}
	return set
}

// With returns a new Set with more values of the highest rank.
func (s *Set) With(top Layer) *Set {
	with := New(top.Over(s.flags), s.env, top.Over(s.files), s.notify)
	with.defaults = s.defaults
	return with
}

// Quiet returns a new Set with the same values that says nothing.
func (s *Set) Quiet() *Set { return New(s.flags, s.env, s.files, s.notify.Silenced()) }

// SetDefaults gives the Set the BOM's values. It must come before the Set is shared.
func (s *Set) SetDefaults(defaults Layer) {
	s.defaults = defaults
	defaults.Hide(s.notify)
}

// DropDefault takes one of the BOM's values away. It must come before the Set is shared.
func (s *Set) DropDefault(name string) {
	s.defaults = maps.Clone(s.defaults)
	delete(s.defaults, strings.ToUpper(name))
}

// Fix overrides a variable at the highest rank, and counts it as used. It must come before the Set is shared.
func (s *Set) Fix(name, text string) {
	given, _ := s.Lookup(name)
	s.flags = One(name, text, cmp.Or(given.Source, FromBOM)).Over(s.flags)
	s.used[name] = s.flags[name]
}

// Given returns a variable from the flags or files, and never from the environment.
func (s *Set) Given(name string) (Value, bool) {
	key := strings.ToUpper(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked[key] = name
	if value := cmp.Or(s.flags[key], s.files[key]); value != nil {
		s.used[key] = cmp.Or(s.used[key], value)
		return *value, true
	}
	if value := s.defaults[key]; value != nil {
		return *value, true
	}
	return Value{}, false
}

// Lookup returns a variable that a plan declares. Names in the environment are exact. The user's ClusterResources go after
// the BOM's, and are stored without them.
func (s *Set) Lookup(name string) (Value, bool) {
	value, isSet := s.lookup(name)
	switch shared := s.defaults[ClusterResources]; {
	case name != ClusterResources || shared == nil || strings.Contains(value.Text, strings.TrimSpace(shared.Text)):
	case value.Text == "":
		s.notify.Warnf("%s is empty, so the cluster does not get the BOM's either", name)
	default:
		value.Text = strings.TrimSuffix(shared.Text, "\n") + "\n---\n" + value.Text
	}
	return value, isSet
}

func (s *Set) lookup(name string) (Value, bool) {
	given, isGiven := s.Given(name)
	value := s.FromEnvironment(name)
	if value == nil {
		if _, inEnv := s.env(name); inEnv && !isGiven && isOwnToken(name) {
			s.notify.Warnf("%s in the environment is lcm's own, and no template gets it; pass it with --set or -f if you mean to", name)
		}
		return given, isGiven
	}
	s.hide(value)
	s.mu.Lock()
	s.used[strings.ToUpper(name)] = value
	s.mu.Unlock()
	switch {
	case given.Source == FromBOM && name == ClusterResources:
	case isGiven && given.Text != value.Text && given.Source == FromBOM:
		s.notify.Warnf("%s from the environment overrides the value in the BOM", name)
	case isGiven && given.Text != value.Text && given.Source != Default:
		s.notify.Warnf("%s from the environment overrides the value in %s", name, given.Source)
	case !isGiven && slices.Contains(ambient, strings.ToUpper(name)):
		s.notify.Warnf("%s is taken from this machine's environment; pass --set %[1]s=... if the cluster needs another value", name)
	}
	return *value, true
}

// All returns the values of the flags and files.
func (s *Set) All() Layer { return s.flags.Over(s.files) }

// FromEnvironment returns a variable if Lookup would take it from the environment, and else nil. It does not warn.
func (s *Set) FromEnvironment(name string) *Value {
	text, inEnv := s.env(name)
	if !inEnv || s.flags[strings.ToUpper(name)] != nil || isOwnToken(name) {
		return nil
	}
	return &Value{Key: name, Text: text, Source: Environment}
}

// Used returns the values that something has asked for.
func (s *Set) Used() Layer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.used)
}

// Unused returns the given values that nothing has asked for, by name.
func (s *Set) Unused() []Value {
	s.mu.Lock()
	defer s.mu.Unlock()
	var unused []Value
	all := s.All()
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if _, asked := s.asked[key]; !asked && all[key] != nil && all[key].Source != Stored {
			unused = append(unused, *all[key])
		}
	}
	return unused
}

// WarnUnused warns of each value that nothing has asked for, with the nearest name that something did.
func (s *Set) WarnUnused(unused []Value) {
	s.mu.Lock()
	known := slices.Collect(maps.Values(s.asked))
	s.mu.Unlock()
	for i, value := range unused {
		if i == maxHints {
			known = nil
		}
		if slices.Contains(clusterctlSettings, strings.ToUpper(value.Key)) {
			s.notify.Warnf("%s: %s is a setting of clusterctl, and is ignored; lcm takes providers from its BOM", value.Source, value.Key)
			continue
		}
		s.notify.Warnf("%s: %s is not used by anything%s", value.Source, value.Key, message.DidYouMean(value.Key, known))
	}
}
