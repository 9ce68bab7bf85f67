package yamldoc

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// noBreakSpaces come with text that is copied from a web page. YAML takes them for letters.
const noBreakSpaces = "\u00a0\u2007\u202f"

var (
	// misplacedSpace matches one in a line's indentation, or beside the colon of its key.
	misplacedSpace = regexp.MustCompile(`(?m)^[ -]*(?:[\w.-]+:?)?[` + noBreakSpaces + `]`)
	spaceAtColon   = regexp.MustCompile(`^[\w.-]+:[` + noBreakSpaces + `]`)
)

// oddSpace returns an error for the first misplaced no-break space, or nil. It explains why a text does not parse.
func oddSpace(file string, offset int, source []byte) error {
	at := misplacedSpace.FindIndex(source)
	if at == nil {
		return nil
	}
	return spaceError(file, offset+1+bytes.Count(source[:at[0]], []byte("\n")))
}

// CheckSpaces refuses a map's key that holds a no-break space, and text that only such a space keeps from being a map.
func CheckSpaces(file string, root *yaml.Node) error {
	if spaceAtColon.MatchString(root.Value) {
		return spaceError(file, root.Line)
	}
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if key := root.Content[i]; strings.ContainsAny(key.Value, noBreakSpaces) {
			return spaceError(file, key.Line)
		}
	}
	return nil
}

func spaceError(file string, line int) error {
	return fmt.Errorf("%s:%d: the line has a no-break space, as text from a web page may; type an ordinary space there", file, line)
}
