package boot

import (
	"fmt"
	"maps"
	"net"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// A format is a kind of value that kubeadm validates.
type format struct {
	name, fix string
	fits      func(string) bool
}

var (
	repository = format{"an image repository", "give a registry and a path in lower case, with no scheme, tag or final slash",
		func(value string) bool { return reference.ReferenceRegexp.MatchString(value + "/name:tag") }}
	absolutePath = format{"an absolute path", "start it with a slash", path.IsAbs}
	address      = format{"an IP address", "give an address, or leave the field out", isIP}
	subjectName  = format{"an address or a DNS name", "give a name in lower case, with no scheme or port",
		func(value string) bool {
			return isIP(value) || isDNSName(value) || len(validation.IsWildcardDNS1123Subdomain(value)) == 0
		}}
	endpoint = format{"an endpoint", "give an address or a DNS name in lower case, with no scheme or path", isEndpoint}
	nodeName = format{"a node's name", "use letters, digits, dashes and dots",
		func(value string) bool { return isDNSName(strings.ToLower(strings.TrimSpace(value))) }}
)

func isIP(value string) bool      { return netutils.ParseIPSloppy(value) != nil }
func isDNSName(value string) bool { return len(validation.IsDNS1123Subdomain(value)) == 0 }

func isEndpoint(value string) bool {
	host, port, err := net.SplitHostPort(value)
	if err != nil {
		host = value
	}
	number, err := strconv.Atoi(port)
	return (port == "" || err == nil && len(validation.IsValidPortNum(number)) == 0) && (isIP(host) || isDNSName(host))
}

// value checks a field that may be empty.
func (c *checker) value(want format, field, value string) {
	replaces := func(command string) bool { return strings.Contains(command, value) && editsConfig(command) }
	if value != "" && !isFilledLater(value) && !want.fits(value) && !slices.ContainsFunc(c.scripts(), replaces) {
		shown := strconv.Quote(value)
		if strings.Contains(value, "@") {
			shown = "this" // it may hold a password
		}
		c.report(Certain, field, fmt.Sprintf("kubeadm would stop, since %s is not %s", shown, want.name), want.fix)
	}
}

func (c *checker) values(want format, field string, values []string) {
	for i, value := range values {
		c.value(want, fmt.Sprintf("%s[%d]", field, i), value)
	}
}

func (c *checker) clusterConfiguration() {
	const at = "clusterConfiguration."
	config := c.Config.ClusterConfiguration
	c.value(endpoint, at+"controlPlaneEndpoint", config.ControlPlaneEndpoint)
	c.value(absolutePath, at+"certificatesDir", config.CertificatesDir)
	c.value(repository, at+"imageRepository", config.ImageRepository)
	c.value(repository, at+"dns.imageRepository", config.DNS.ImageRepository)
	c.value(repository, at+"etcd.local.imageRepository", config.Etcd.Local.ImageRepository)
	c.value(absolutePath, at+"etcd.local.dataDir", config.Etcd.Local.DataDir)
	c.values(subjectName, at+"etcd.local.serverCertSANs", config.Etcd.Local.ServerCertSANs)
	c.values(subjectName, at+"etcd.local.peerCertSANs", config.Etcd.Local.PeerCertSANs)
	// kubeadm puts only these names in lower case.
	anyCase := format{subjectName.name, "give a name with no scheme or port",
		func(value string) bool { return subjectName.fits(strings.ToLower(value)) }}
	c.values(anyCase, at+"apiServer.certSANs", config.APIServer.CertSANs)
	c.externalEtcd(at+"etcd.external", config.Etcd.External)
	for _, gate := range slices.Sorted(maps.Keys(config.FeatureGates)) {
		c.checkName(kubeadm, gateFact, gate, at+"featureGates."+gate)
	}
	c.flags(apiServer, at+"apiServer.extraArgs", config.APIServer.ExtraArgs)
	c.flags(controllerManager, at+"controllerManager.extraArgs", config.ControllerManager.ExtraArgs)
	c.flags(scheduler, at+"scheduler.extraArgs", config.Scheduler.ExtraArgs)
	c.value(address, "initConfiguration.localAPIEndpoint.advertiseAddress", c.Config.InitConfiguration.LocalAPIEndpoint.AdvertiseAddress)
}

func (c *checker) externalEtcd(field string, etcd bootstrapv1.ExternalEtcd) {
	c.value(absolutePath, field+".caFile", etcd.CAFile)
	c.value(absolutePath, field+".certFile", etcd.CertFile)
	c.value(absolutePath, field+".keyFile", etcd.KeyFile)
	if (etcd.CertFile == "") != (etcd.KeyFile == "") || etcd.CertFile != "" && etcd.CAFile == "" {
		c.report(Certain, field, "kubeadm would stop, since a client certificate needs its key and a CA",
			"give caFile, certFile and keyFile")
	}
	usesTLS := etcd.CAFile+etcd.CertFile+etcd.KeyFile != ""
	c.values(format{"a URL that fits etcd's certificates", "start it with https://", func(value string) bool {
		parsed, err := url.Parse(value)
		return err == nil && (parsed.Scheme == "https" || !usesTLS && parsed.Scheme != "")
	}}, field+".endpoints", etcd.Endpoints)
}

func (c *checker) joinConfiguration() {
	const at = "joinConfiguration."
	config := c.Config.JoinConfiguration
	c.registration(at+"nodeRegistration", config.NodeRegistration)
	c.value(format{"the absolute path of a .crt file", "give one, or leave the field out", func(value string) bool {
		// A worker may run Windows.
		return strings.HasSuffix(value, ".crt") && (path.IsAbs(value) || !c.ControlPlane && strings.ContainsAny(value, `:\`))
	}}, at+"caCertPath", config.CACertPath)
	c.value(format{"a host and a port", "give HOST:PORT, or leave the field out", func(value string) bool {
		_, _, err := net.SplitHostPort(value)
		return err == nil
	}}, at+"discovery.bootstrapToken.apiServerEndpoint", config.Discovery.BootstrapToken.APIServerEndpoint)
	if config.ControlPlane != nil && c.ControlPlane {
		c.value(address, at+"controlPlane.localAPIEndpoint.advertiseAddress", config.ControlPlane.LocalAPIEndpoint.AdvertiseAddress)
	}
}

func (c *checker) registration(field string, options bootstrapv1.NodeRegistrationOptions) {
	c.value(nodeName, field+".name", options.Name)
	isAll := func(name string) bool { return strings.EqualFold(name, "all") }
	if ignored := options.IgnorePreflightErrors; slices.ContainsFunc(ignored, isAll) &&
		slices.ContainsFunc(ignored, func(name string) bool { return !isAll(name) }) {
		c.report(Certain, field+".ignorePreflightErrors", "kubeadm would stop, since all does not go with single checks",
			"keep one or the other")
	}
	c.taints(field+".taints", options.Taints)
	c.flags(kubelet, field+".kubeletExtraArgs", options.KubeletExtraArgs)
}

// CheckHost returns the problems of the host of a control plane's endpoint, which Cluster API gives to kubeadm.
func CheckHost(field, host string) []Problem {
	c := &checker{Node: Node{Config: new(bootstrapv1.KubeadmConfigSpec)}}
	c.value(format{endpoint.name, endpoint.fix, func(value string) bool { return isIP(value) || isDNSName(value) }}, field, host)
	return c.problems
}
