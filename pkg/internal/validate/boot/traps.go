package boot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// CheckJoin returns where a control plane's first node and those that join it disagree. clusterPort is the Cluster's, or 0.
func CheckJoin(config *bootstrapv1.KubeadmConfigSpec, clusterPort int32) []Problem {
	c := &checker{Node: Node{Config: config, ControlPlane: true}}
	first, later := config.InitConfiguration, config.JoinConfiguration
	disagree := func(setting, field string, own, others string) {
		if own != others && !isFilledLater(own+others) {
			c.report(Likely, "joinConfiguration."+field,
				fmt.Sprintf("the first node has %s %s, and each that joins or replaces it would have %s",
					setting, own, others), "give initConfiguration and joinConfiguration the same")
		}
	}
	const defaultPort = 6443
	joining := cmp.Or(later.ControlPlane, &bootstrapv1.JoinControlPlane{})
	disagree("the port", "controlPlane.localAPIEndpoint.bindPort",
		fmt.Sprint(cmp.Or(first.LocalAPIEndpoint.BindPort, clusterPort, defaultPort)),
		fmt.Sprint(cmp.Or(joining.LocalAPIEndpoint.BindPort, clusterPort, defaultPort)))
	disagree("the folder of patches", "patches.directory", cmp.Or(first.Patches.Directory, "none"), cmp.Or(later.Patches.Directory, "none"))
	const flag = "cloud-provider"
	disagree("the kubelet's "+flag, "nodeRegistration.kubeletExtraArgs",
		cmp.Or(lastValue(first.NodeRegistration.KubeletExtraArgs, flag), "unset"),
		cmp.Or(lastValue(later.NodeRegistration.KubeletExtraArgs, flag), "unset"))
	return c.problems
}

// unreadByWorkers finds the settings in a worker's config that only a control plane reads.
func (c *checker) unreadByWorkers() {
	// Nothing is lost where a worker only repeats the control plane.
	inEffect := cmp.Or(c.Joins, new(bootstrapv1.KubeadmConfigSpec)).ClusterConfiguration
	if !isWithin(asFields(c.Config.ClusterConfiguration), asFields(inEffect)) {
		c.report(Likely, "clusterConfiguration",
			"nothing reads this, since a worker takes the cluster's configuration from the control plane",
			"move it to the control plane")
	}
	own, joining := c.Config.InitConfiguration.NodeRegistration, c.Config.JoinConfiguration.NodeRegistration
	if len(own.KubeletExtraArgs) > 0 && len(joining.KubeletExtraArgs) == 0 || own.Taints != nil && joining.Taints == nil {
		c.report(Likely, "initConfiguration", "nothing reads this, since a worker only joins", "move it to joinConfiguration")
	}
}

func asFields(config bootstrapv1.ClusterConfiguration) (fields map[string]any) {
	data, _ := json.Marshal(config) // it was decoded from JSON
	_ = json.Unmarshal(data, &fields)
	return fields
}

// isWithin reports whether whole has each field and item of part.
func isWithin(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		return !slices.ContainsFunc(slices.Collect(maps.Keys(part)), func(name string) bool { return !isWithin(part[name], fields[name]) })
	case []any:
		items, _ := whole.([]any)
		return !slices.ContainsFunc(part, func(item any) bool {
			return !slices.ContainsFunc(items, func(other any) bool { return isWithin(item, other) })
		})
	}
	return part == whole
}

func (c *checker) taints(field string, taints *[]corev1.Taint) {
	for i := 0; taints != nil && i < len(*taints); i++ {
		if taint := (*taints)[i]; slices.ContainsFunc((*taints)[:i], func(other corev1.Taint) bool { return taint.MatchTaint(&other) }) {
			c.report(Certain, fmt.Sprintf("%s[%d]", field, i),
				fmt.Sprintf("the API server would refuse the node, since it has the taint %s:%s twice", taint.Key, taint.Effect),
				"keep one")
		}
	}
}

// etcdDisk finds a new ext file system at etcd's folder. That is not empty, as kubeadm's preflight check demands.
func (c *checker) etcdDisk() {
	etcd := c.Config.ClusterConfiguration.Etcd
	folder := path.Clean(cmp.Or(etcd.Local.DataDir, "/var/lib/etcd"))
	isSkipped := func(name string) bool {
		return strings.EqualFold(name, "all") || name == "preflight" || strings.HasPrefix(strings.ToLower(name), "diravailable")
	}
	first := c.Config.InitConfiguration
	skipped := slices.Concat(first.NodeRegistration.IgnorePreflightErrors, first.SkipPhases)
	if etcd.External.IsDefined() || slices.ContainsFunc(skipped, isSkipped) {
		return
	}
	// Any command that names the folder may empty it.
	mayEmpty := func(script string) bool {
		return strings.Contains(script, folder) || strings.Contains(script, "lost+found")
	}
	for i, mount := range c.Config.Mounts {
		isExt := func(fs bootstrapv1.Filesystem) bool {
			return strings.HasPrefix(fs.Filesystem, "ext") && (mount[0] == "LABEL="+fs.Label || strings.HasPrefix(mount[0], fs.Device))
		}
		if len(mount) > 1 && path.Clean(mount[1]) == folder && slices.ContainsFunc(c.Config.DiskSetup.Filesystems, isExt) &&
			!slices.ContainsFunc(c.scripts(), mayEmpty) {
			c.report(Certain, fmt.Sprintf("mounts[%d]", i), "kubeadm would stop, since the new file system leaves lost+found in "+folder,
				"make etcd.local.dataDir a folder within the mount")
		}
	}
}

// adminConfig finds a static pod that holds the endpoint's address with admin.conf. From 1.29 on, that file has no rights until
// kubeadm has reached the endpoint.
func (c *checker) adminConfig() {
	if c.minor < "29" {
		return
	}
	for i, file := range c.Config.Files {
		isStaticPod := path.Dir(file.Path) == "/etc/kubernetes/manifests"
		if isStaticPod && strings.Contains(file.Content, "kube-vip") && strings.Contains(file.Content, "/etc/kubernetes/admin.conf") &&
			!c.mentions("super-admin.conf") {
			c.report(Likely, fmt.Sprintf("files[%d].content", i), "the first node would never get the endpoint's address, "+
				"since admin.conf has no rights until kubeadm has reached it",
				"mount super-admin.conf on the first node until kubeadm has ended")
		}
	}
}
