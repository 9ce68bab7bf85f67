package values

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Layer holds values by their upper-case names. A nil value unsets one from an earlier layer.
type Layer map[string]*Value

// Put adds a value.
func (l Layer) Put(key, text string, source Source) {
	l[strings.ToUpper(key)] = &Value{Key: key, Text: text, Source: source}
}

// Hide keeps the layer's secrets out of a notifier's messages.
func (l Layer) Hide(notifier *message.Notifier) { New(l, nil, nil, notifier) }

// Over returns l on top of base.
func (l Layer) Over(base Layer) Layer {
	merged := make(Layer, len(l)+len(base))
	maps.Copy(merged, base)
	maps.Copy(merged, l)
	return merged
}

// One returns a layer of one value.
func One(key, text string, source Source) Layer {
	layer := Layer{}
	layer.Put(key, text, source)
	return layer
}

// PutFlag adds a value of the highest rank. Two that disagree are an error, since neither outranks the other.
func (l Layer) PutFlag(key, text string, source Source) error {
	if !utf8.ValidString(text) {
		return Bad(key, source, fmt.Errorf("the value of %s is not UTF-8 text", key))
	}
	if name, _, isPath := strings.Cut(strings.ReplaceAll(key, "[", "."), "."); isPath && name == strings.ToUpper(name) {
		return Bad(name, source, fmt.Errorf("%s is a part of a variable, and only a whole one can be set; "+
			"give all of %s as YAML, such as [{name: a}], or in a file", key, name))
	}
	if other := l[strings.ToUpper(key)]; other != nil && other.Text != text {
		return message.WithHint(&BadError{Variable: key, Err: fmt.Errorf("%s is given twice with different values", key)}, message.Hint{
			CommandLine: fmt.Sprintf("keep the one from %s or the one from %s", other.Source, source),
			API:         fmt.Sprintf("keep the one from %s or the one from %s", other.Source.option(), source.option()),
		})
	}
	l.Put(key, text, source)
	return nil
}

var secondPair = regexp.MustCompile(`,\s*[A-Z][A-Z0-9_]*=`)

// WarnOfPairs warns of a --set that looks like several, as Helm would take them. A value may well hold a comma.
func (l Layer) WarnOfPairs(notifier *message.Notifier) {
	for _, key := range slices.Sorted(maps.Keys(l)) {
		if value := l[key]; value != nil && value.Source == SetFlag && secondPair.MatchString(value.Text) {
			notifier.Warnf("%s gets all that follows its =, the comma too; to set several variables, repeat --set", value.Key)
		}
	}
}
