package values

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

var (
	assignment = regexp.MustCompile(`^\s*(?:export\s+)?([\w.]+)\s*=\s*(.*)`)
	// expansion matches what a shell replaces: a command's output, or a variable.
	expansion = regexp.MustCompile("(?:^|[^\\\\])(?:\\$\\(|`|\\$\\{(\\w+)\\}|\\$\\{|\\$(\\w+))")
)

// An envLine is a line that starts with KEY=.
type envLine struct {
	number    int
	key, rest string
}

func assignments(text []byte) (lines []envLine) {
	for i, line := range strings.Split(string(text), "\n") {
		if match := assignment.FindStringSubmatch(line); match != nil {
			lines = append(lines, envLine{number: i + 1, key: match[1], rest: match[2]})
		}
	}
	return lines
}

// ParseEnvFile reads KEY=value and export lines. As in a shell, a later line wins.
func ParseEnvFile(file string, data []byte) (Layer, error) {
	text, err := fileset.DecodeSource(file, data)
	if err != nil {
		return nil, err
	}
	parsed, err := godotenv.UnmarshalBytes(text)
	if _, nameless := parsed[""]; err != nil || nameless {
		// The library's message repeats the file, which may hold secrets.
		return nil, fmt.Errorf("%s: want only lines such as KEY=value or export KEY=value, with all quotes closed; "+
			"lcm runs no commands", file)
	}
	places := map[string]string{}
	for _, line := range assignments(text) {
		place := fmt.Sprintf("%s:%d", file, line.number)
		if _, isKey := parsed[line.key]; isKey && !line.isPlain(places) {
			return nil, Bad(line.key, Place(place), fmt.Errorf("the value of %s has a $ or ` that only a shell can expand; "+
				"put it in single quotes if it is text, or else source the file, since lcm reads the environment", line.key))
		}
		places[line.key] = place
	}
	layer := Layer{}
	for _, key := range slices.Sorted(maps.Keys(parsed)) {
		if other := layer[strings.ToUpper(key)]; other != nil && other.Text != parsed[key] {
			return nil, fmt.Errorf("%s: duplicate key: %s repeats %s; keep one", file, key, other.Key)
		}
		layer.Put(key, parsed[key], Place(cmp.Or(places[key], file)))
	}
	return layer, nil
}

// isPlain reports whether the value expands only upper-case keys of earlier lines. godotenv would silently replace
// any other variable by nothing.
func (l envLine) isPlain(earlier map[string]string) bool {
	if strings.HasPrefix(l.rest, "'") {
		return true
	}
	value, _, _ := strings.Cut(l.rest, " #")
	return !slices.ContainsFunc(expansion.FindAllStringSubmatch(value, -1), func(match []string) bool {
		name := match[1] + match[2]
		return earlier[name] == "" || name != strings.ToUpper(name)
	})
}
