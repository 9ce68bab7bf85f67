package bundle

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

var (
	adapterFile = regexp.MustCompile(`^adapters/[\w.-]+\.star$`)
	adapterKind = regexp.MustCompile(`^([A-Z][A-Za-z0-9]*|\*)$`)
)

func checkAdapters(adapters map[string][]string) (err error) {
	owners := map[string]string{}
	for _, file := range slices.Sorted(maps.Keys(adapters)) {
		if !adapterFile.MatchString(file) || len(adapters[file]) == 0 {
			err = errors.Join(err, fmt.Errorf("adapters: %q must be a file such as adapters/acme.star, with a list of kinds", file))
		}
		for _, kind := range adapters[file] {
			switch {
			case !adapterKind.MatchString(kind), kinds.IsTemplate(kind):
				err = errors.Join(err, fmt.Errorf("adapters: %q is not a kind such as AcmeConfig, which stands for its template too", kind))
			case owners[kind] != "":
				err = errors.Join(err, fmt.Errorf("adapters: both %s and %s are for %s", owners[kind], file, kind))
			}
			owners[kind] = file
		}
	}
	return err
}
