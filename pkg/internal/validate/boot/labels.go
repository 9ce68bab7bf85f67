package boot

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

// ownLabels are the labels of Kubernetes that a kubelet may give its node.
var ownLabels = []string{
	corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaZone,
	corev1.LabelFailureDomainBetaRegion, corev1.LabelInstanceType, corev1.LabelInstanceTypeStable, corev1.LabelOSStable,
	corev1.LabelArchStable, "beta.kubernetes.io/os", "beta.kubernetes.io/arch",
}

// IsReservedLabel reports whether a kubelet refuses to give its node a label with this key.
func IsReservedLabel(key string) bool {
	prefix, _, hasPrefix := strings.Cut(key, "/")
	under := func(domain string) bool {
		return hasPrefix && (prefix == domain || strings.HasSuffix(prefix, "."+domain))
	}
	return (under("kubernetes.io") || under("k8s.io")) && !slices.Contains(ownLabels, key) &&
		!under(corev1.LabelNamespaceSuffixKubelet) && !under(corev1.LabelNamespaceSuffixNode)
}

func (c *checker) nodeLabels(list, field string) {
	for entry := range strings.SplitSeq(list, ",") {
		key, value, _ := strings.Cut(entry, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case entry == "":
		case IsReservedLabel(key):
			c.report(Certain, field, fmt.Sprintf("the kubelet would exit, since it may not set the label %q", key),
				"put the label in the metadata of the machines, from where Cluster API copies node-role.kubernetes.io labels to nodes")
		case isFilledLater(list):
		case len(content.IsLabelKey(key))+len(content.IsLabelValue(value)) > 0:
			c.report(Certain, field, fmt.Sprintf("the kubelet would exit, since %q is no valid label", entry),
				"write KEY=VALUE, each of at most 63 letters, digits, dashes, dots and underscores")
		}
	}
}
