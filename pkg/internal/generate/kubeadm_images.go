package generate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/validate/boot"
)

// clusterConfigurations says where each kind has kubeadm's ClusterConfiguration.
var clusterConfigurations = map[string]manifest.Path{
	"KubeadmControlPlane":         {"spec", "kubeadmConfigSpec", "clusterConfiguration"},
	"KubeadmControlPlaneTemplate": {"spec", "template", "spec", "kubeadmConfigSpec", "clusterConfiguration"},
}

// pullFromCopy points kubeadm at a copy of the BOM that holds its images, unless the plan names a repository itself. It also names
// the tags of etcd and CoreDNS, since another patch of kubeadm may want others than the copy has.
func (g *Generator) pullFromCopy(objects []*manifest.Object) {
	if !slices.ContainsFunc(g.BOM.Copies, func(held *fetch.Copy) bool { return len(held.Images) > 0 && !held.IsArchive() }) {
		return
	}
	classVersion := ""
	for _, object := range objects {
		classVersion = cmp.Or(classVersion, object.Text("spec", "topology", "version"))
	}
	for _, object := range objects {
		at := clusterConfigurations[object.GetKind()]
		repository := object.Text(at.With("imageRepository")...)
		if at == nil || object.GroupKind().Group != kinds.ControlPlaneGroup || repository != "" && repository != boot.Repository {
			continue
		}
		version := cmp.Or(object.Text("spec", "version"), classVersion)
		wanted, _ := boot.ImagesOf(version) // a copy has none for a version without data
		copied := g.copiedRepository(wanted)
		if copied == "" {
			g.Notify.Warnf("the copy lacks kubeadm's images for Kubernetes %s, so nodes will pull them from %s", version, boot.Repository)
			continue
		}
		setDefault := func(value string, path ...string) {
			path = slices.Concat(at, path)
			if object.Text(path...) == "" {
				object.Put(value, path...)
			}
		}
		object.Put(copied, at.With("imageRepository")...)
		// kubeadm drops CoreDNS's own folder from any other repository.
		setDefault(copied+"/coredns", "dns", "imageRepository")
		setDefault(wanted.CoreDNS, "dns", "imageTag")
		if at.With("etcd").With("external").In(object.Object) == nil {
			setDefault(wanted.Etcd, "etcd", "local", "imageTag")
		}
	}
}

// copiedRepository returns where a copy has kubeadm's images, or "".
func (g *Generator) copiedRepository(wanted boot.Images) string {
	image := wanted.List()[0]
	for _, held := range g.BOM.Copies {
		if name := held.ImageName(image); name != "" {
			return strings.TrimSuffix(name, strings.TrimPrefix(image, boot.Repository))
		}
	}
	return ""
}
