package boot

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// caFolders are mounted by kubeadm into the API server and the controller manager, where the node has them.
var caFolders = []string{"/etc/ssl/certs", "/etc/pki", "/etc/ca-certificates", "/usr/share/ca-certificates",
	"/usr/local/share/ca-certificates"}

// inputFlag matches the flags whose file a program reads at its start.
var inputFlag = regexp.MustCompile(`^(config|.*kubeconfig|(authentication|authorization|encryption-provider)-config|` +
	`.*(config|policy|auth|ca|cert|key)-?file|kubelet-(client-certificate|client-key|certificate-authority))$`)

// editsPods reports whether a command may add volumes to the pods that kubeadm writes.
func (c *checker) editsPods() bool {
	return slices.ContainsFunc(c.scripts(), func(script string) bool {
		return strings.Contains(script, "manifests/kube-") && !strings.Contains(script, "manifests/kube-vip") ||
			strings.Contains(script, "manifests/etcd")
	})
}

// volumes checks that each pod of the control plane has the files that its flags name.
func (c *checker) volumes() {
	config := c.Config.ClusterConfiguration
	certificates := cmp.Or(config.CertificatesDir, "/etc/kubernetes/pki")
	shared := append([]string{certificates}, caFolders...)
	c.podVolumes("apiServer", config.APIServer.ExtraArgs, config.APIServer.ExtraVolumes, shared)
	c.podVolumes("controllerManager", config.ControllerManager.ExtraArgs, config.ControllerManager.ExtraVolumes,
		append(shared, "/etc/kubernetes/controller-manager.conf"))
	c.podVolumes("scheduler", config.Scheduler.ExtraArgs, config.Scheduler.ExtraVolumes, []string{"/etc/kubernetes/scheduler.conf"})
	etcd := []string{path.Join(certificates, "etcd"), cmp.Or(config.Etcd.Local.DataDir, "/var/lib/etcd")}
	c.unmountedFiles("etcd.local", config.Etcd.Local.ExtraArgs, etcd, "put the file into "+etcd[0])
}

func (c *checker) podVolumes(program string, flags []bootstrapv1.Arg, volumes []bootstrapv1.HostPathMount, kubeadms []string) {
	mounted, names := slices.Clone(kubeadms), map[string]string{}
	for i, volume := range volumes {
		// Of two volumes with one name, kubeadm keeps the last.
		if other, isTaken := names[volume.MountPath]; isTaken && other != volume.Name {
			c.report(Certain, fmt.Sprintf("clusterConfiguration.%s.extraVolumes[%d].mountPath", program, i),
				fmt.Sprintf("the kubelet would refuse the pod, since the volume %s is mounted there too", other), "keep one of the two")
		}
		mounted, names[volume.MountPath] = append(mounted, volume.MountPath), volume.Name
	}
	c.unmountedFiles(program, flags, mounted, "mount the file with clusterConfiguration."+program+".extraVolumes")
}

func (c *checker) unmountedFiles(program string, flags []bootstrapv1.Arg, mounted []string, fix string) {
	// kubeadm's patches may add volumes.
	if c.Config.InitConfiguration.Patches.Directory != "" {
		return
	}
	for _, flag := range flags {
		if flag.Value == nil {
			continue
		}
		for _, file := range strings.FieldsFunc(*flag.Value, func(r rune) bool { return strings.ContainsRune(",:=", r) }) {
			isWritten := slices.ContainsFunc(c.Config.Files, func(written bootstrapv1.File) bool { return written.Path == file })
			holds := func(folder string) bool { return strings.HasPrefix(file+"/", strings.TrimSuffix(folder, "/")+"/") }
			switch at := fmt.Sprintf("clusterConfiguration.%s.extraArgs[%s]", program, flag.Name); {
			case slices.ContainsFunc(mounted, holds), isFilledLater(*flag.Value):
			case inputFlag.MatchString(flag.Name) && path.IsAbs(file) && !c.editsPods():
				c.report(Certain, at, fmt.Sprintf("the program would exit, since its pod has no volume with %s", file), fix)
			case isWritten:
				c.report(Likely, at, fmt.Sprintf("the pod would lack %s, which is only on the node", file), fix)
			}
		}
	}
}
