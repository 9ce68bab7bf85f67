package label

// The labels and annotations by which clusterctl knows what it manages.
const (
	ProviderKey           = "cluster.x-k8s.io/provider"
	ClusterctlKey         = "clusterctl.cluster.x-k8s.io"
	CoreKey               = ClusterctlKey + "/core"
	CertManagerVersionKey = "cert-manager." + ClusterctlKey + "/version"
)

// ClusterctlAPIVersion is that of clusterctl's inventory, and of metadata.yaml.
const ClusterctlAPIVersion = ClusterctlKey + "/v1alpha3"
