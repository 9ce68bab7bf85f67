// Images makes the small images that stand in for those of public registries. Its arguments name the sets to make.
// It writes them to standard output as an archive for `docker load` or `ctr images import`, or pushes them.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

var (
	ingredients = flag.String("ingredients", "", "the `FOLDER` that prepare.sh has filled")
	kubernetes  = flag.String("kubernetes", "", "the `TAG` of Kubernetes's images")
	clusterAPI  = flag.String("cluster-api", "", "the `TAG` of Cluster API's images")
	certManager = flag.String("cert-manager", "", "the `TAG` of cert-manager's images")
	registry    = flag.String("push", "", "push to this `HOST:PORT` with plain HTTP, under the images' own paths")
)

func main() {
	flag.Parse()
	sets := map[string]func() []image{"kubernetes": kubernetesImages, "management": managementImages, "engine": engineImages}
	images := map[name.Tag]v1.Image{}
	for _, set := range flag.Args() {
		if sets[set] == nil {
			log.Fatalf("there is no set %q", set)
		}
		for _, i := range sets[set]() {
			images[must(name.NewTag(i.name))] = i.build()
		}
	}
	if *registry != "" {
		push(images)
		return
	}
	out := bufio.NewWriterSize(os.Stdout, 1<<20)
	check(tarball.MultiWrite(images, out))
	check(out.Flush())
}

func push(images map[name.Tag]v1.Image) {
	for tag, image := range images {
		copied := must(name.NewTag(fmt.Sprintf("%s/%s:%s", *registry, tag.RepositoryStr(), tag.TagStr()), name.Insecure))
		check(remote.Write(copied, image))
	}
}

type image struct {
	name   string
	layers []v1.Layer
	config v1.Config
}

func (i image) build() v1.Image {
	i.config.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	config := &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: i.config, RootFS: v1.RootFS{Type: "layers"}}
	return must(mutate.AppendLayers(must(mutate.ConfigFile(base, config)), i.layers...))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
