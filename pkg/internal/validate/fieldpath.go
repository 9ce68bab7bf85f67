package validate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// resolve reads a path as the API server writes it. A key may hold dots, and a list's item may go
// by its name, so only the object can tell where a step ends. Past what the object has, resolve
// adds one more step and reports false.
func resolve(value any, fieldPath string) (manifest.Path, bool) {
	var path manifest.Path
	for rest := fieldPath; rest != ""; {
		rest = strings.TrimPrefix(rest, ".")
		step, length := "", 0
		try := func(name, written string) {
			for _, form := range []string{written, "[" + written + "]"} {
				after, ok := strings.CutPrefix(rest, form)
				if ok && len(form) > length && (after == "" || after[0] == '.' || after[0] == '[') {
					step, length = name, len(form)
				}
			}
		}
		switch parent := value.(type) {
		case map[string]any:
			inside := strings.TrimPrefix(rest, "[")
			for end := range len(inside) + 1 {
				if end < len(inside) && !strings.ContainsRune(".[]", rune(inside[end])) {
					continue
				}
				if _, has := parent[inside[:end]]; has {
					try(inside[:end], inside[:end])
				}
			}
		case []any:
			written, _, _ := strings.Cut(strings.TrimPrefix(rest, "["), "]")
			hasName := func(item any) bool { return manifest.Path{"name"}.In(item) == written }
			if index, err := strconv.Atoi(written); err == nil && index >= 0 && index < len(parent) {
				try(written, written)
			} else if index := slices.IndexFunc(parent, hasName); index >= 0 {
				try(strconv.Itoa(index), written)
			}
		}
		if length == 0 {
			missing, _, _ := strings.Cut(rest, ".")
			return append(path, missing), false
		}
		path, value, rest = append(path, step), manifest.Path{step}.In(value), rest[length:]
	}
	return path, true
}
