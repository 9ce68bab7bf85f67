package boot

import (
	"fmt"
	"strings"

	"github.com/blang/semver/v4"
)

// Repository is the one from which kubeadm pulls unless it is told otherwise.
const Repository = "registry.k8s.io"

// Images has the tags of kubeadm's own images for one version of Kubernetes.
type Images struct{ Kubernetes, CoreDNS, Pause, Etcd string }

// ImagesOf returns the tags for a version. Those of CoreDNS, pause and etcd are of the patch release that the facts were taken from.
func ImagesOf(version string) (Images, error) {
	parsed, err := semver.Parse(strings.TrimPrefix(version, "v"))
	if err != nil {
		return Images{}, fmt.Errorf("%q is no full version of Kubernetes, such as v1.34.1", version)
	}
	m := minor(fmt.Sprint(parsed.Minor))
	if parsed.Major != 1 || !m.isKnown() {
		return Images{}, fmt.Errorf("lcm has no data on kubeadm's container images for Kubernetes %d.%d", parsed.Major, parsed.Minor)
	}
	tag := func(name string) string {
		value, _ := m.lookup(kubeadm, imageFact, name)
		return value
	}
	kubernetes := "v" + strings.ReplaceAll(parsed.String(), "+", "_")
	return Images{Kubernetes: kubernetes, CoreDNS: tag("coredns"), Pause: tag("pause"), Etcd: tag("etcd")}, nil
}

// List returns the images in kubeadm's order.
func (i Images) List() (images []string) {
	for _, name := range []string{apiServer, controllerManager, scheduler, "kube-proxy"} {
		images = append(images, Repository+"/"+name+":"+i.Kubernetes)
	}
	return append(images, Repository+"/coredns/coredns:"+i.CoreDNS, Repository+"/pause:"+i.Pause, Repository+"/etcd:"+i.Etcd)
}
