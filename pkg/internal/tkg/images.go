package tkg

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

var imageLine = regexp.MustCompile(`(image: +["']?)[\w./:-]+/([\w.-]+):(\$\{(\w+)\}|[\w.-]+)`)

// withImages points a components file at the images of the BOM, as the Tanzu CLI did. The file's own
// names are those of a build system.
func (r *Release) withImages(name string, file fileset.File) fileset.File {
	return fileset.File{Size: file.Size, Read: sync.OnceValues(func() ([]byte, error) {
		data, err := fileset.Set{name: file}.Text(name)
		listed := map[string]image{}
		for _, name := range slices.Sorted(maps.Keys(r.bom.Components)) {
			images := r.bom.component(name).Images
			for _, key := range slices.Sorted(maps.Keys(images)) {
				listed[path.Base(images[key].Path)] = images[key]
			}
		}
		var out []byte
		for line := range bytes.Lines(data) {
			if bytes.Contains(line, []byte("image: ")) {
				line = imageLine.ReplaceAllFunc(line, func(found []byte) []byte { return r.listedImage(found, listed) })
			}
			out = append(out, line...)
		}
		return out, err
	})}
}

func (r *Release) listedImage(found []byte, listed map[string]image) []byte {
	parts := imageLine.FindStringSubmatch(string(found))
	named, isListed := listed[parts[2]]
	switch variable := parts[4]; {
	case !isListed, variable == "" && !strings.HasPrefix(named.Tag, parts[3]):
		return found
	case variable != "":
		named.Tag = "${" + variable + ":=" + named.Tag + "}"
	}
	return fmt.Appendf(nil, "%s${%s:=%s}/%s:%s",
		parts[1], customRepository, cmp.Or(named.Repository, r.bom.ImageConfig.Repository), named.Path, named.Tag)
}
