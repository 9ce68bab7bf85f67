package generate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/validate/boot"
)

// clusterConfigurations says where each kind has kubeadm's ClusterConfiguration.
var clusterConfigurations = map[string]manifest.Path{
	"KubeadmControlPlane":         {"spec", "kubeadmConfigSpec", "clusterConfiguration"},
	"KubeadmControlPlaneTemplate": {"spec", "template", "spec", "kubeadmConfigSpec", "clusterConfiguration"},
}

// redirectKubeadm points kubeadm at a copy of the BOM that holds its images, or else at their mirror, unless the plan names a
// repository itself. It also names the tags of etcd and CoreDNS, since another patch of kubeadm may want others than
// `bom images` lists.
func (g *Generator) redirectKubeadm(objects []*manifest.Object) {
	hasCopy := slices.ContainsFunc(g.BOM.Copies, func(held *fetch.Copy) bool { return len(held.Images) > 0 && !held.IsArchive() })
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
		wanted, _ := boot.ImagesOf(version) // a version without data has no tags, and no copy has its images
		to := g.repositoriesFor(wanted)
		if hasCopy && to.kubernetes == boot.Repository {
			g.Notify.Warnf("the copy lacks kubeadm's container images for Kubernetes %s, so nodes will pull them from %s", version,
				boot.Repository)
		}
		if to != upstream {
			to.write(object, at, wanted)
		}
	}
}

// repositories are those that a ClusterConfiguration can name.
type repositories struct{ kubernetes, dns, etcd string }

var upstream = repositories{kubernetes: boot.Repository, dns: boot.Repository + "/coredns", etcd: boot.Repository}

// repositoriesFor returns where a copy or the mirrors have kubeadm's images.
func (g *Generator) repositoriesFor(wanted boot.Images) repositories {
	if copied := g.copiedRepository(wanted); copied != "" {
		return repositories{kubernetes: copied, dns: copied + "/coredns", etcd: copied}
	}
	if g.MirrorImage == nil {
		return upstream
	}
	return repositories{
		kubernetes: g.mirroredRepository(upstream.kubernetes, "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"),
		dns:        g.mirroredRepository(upstream.dns, "coredns"),
		etcd:       g.mirroredRepository(upstream.etcd, "etcd"),
	}
}

// mirroredRepository returns the repository in which the mirrors have some images of another one. That is the other one itself
// if they have none of them, or have them where kubeadm cannot look.
func (g *Generator) mirroredRepository(repository string, names ...string) string {
	found := ""
	for _, name := range names {
		image := repository + "/" + name
		mirrored, keepsName := strings.CutSuffix(cmp.Or(g.MirrorImage(image), image), "/"+name)
		if !keepsName || found != "" && mirrored != found {
			g.Notify.Warnf("kubeadm needs %s in one repository and under the same names, so nodes will pull from %s "+
				"and not from the mirror", message.List(names), repository)
			return repository
		}
		found = mirrored
	}
	return found
}

// write puts the repositories and the tags into the ClusterConfiguration at a path. The plan's own stay.
func (r repositories) write(object *manifest.Object, at manifest.Path, wanted boot.Images) {
	if r.kubernetes != boot.Repository {
		object.Put(r.kubernetes, at.With("imageRepository")...)
	}
	redirect := func(part manifest.Path, from, to, tag string) {
		own := object.Text(part.With("imageRepository")...)
		// Without a repository of its own, a part takes that of Kubernetes.
		if own == from || own == "" && to != r.kubernetes {
			object.Put(to, part.With("imageRepository")...)
		}
		if tag != "" && object.Text(part.With("imageTag")...) == "" {
			object.Put(tag, part.With("imageTag")...)
		}
	}
	redirect(at.With("dns"), upstream.dns, r.dns, wanted.CoreDNS)
	if at.With("etcd").With("external").In(object.Object) == nil {
		redirect(at.With("etcd").With("local"), upstream.etcd, r.etcd, wanted.Etcd)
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
