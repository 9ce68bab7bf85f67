package main

import (
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const libraries = "/usr/lib/x86_64-linux-gnu/"

// shell is the lowest layer of most images. It also has the libraries that conda-forge's and Debian 13's programs load.
var shell = sync.OnceValue(func() v1.Layer {
	return debian("/bin/sh", "/bin/cat", "/bin/cp", "/bin/mkdir", "/bin/mv", "/bin/sleep",
		libraries+"libresolv.so.2", libraries+"libpthread.so.0").
		with("/etc/passwd", file{content: []byte("root:x:0:0::/:/bin/sh\n")}).layer()
})

// program returns a layer with one of the ingredients.
func program(path, source string) v1.Layer { return files{path: ingredient(source)}.layer() }

func standIn(path string) v1.Layer { return program(path, "programs/standin") }

// kubernetesImages returns what kubeadm and the CNI run on every node.
func kubernetesImages() []image {
	component := func(name string, below ...v1.Layer) image {
		below = append(below, program("/usr/local/bin/"+name, "kubernetes/bin/"+name))
		return image{name: "registry.k8s.io/" + name + ":" + *kubernetes, layers: below}
	}
	pause := func(tag string) image {
		return image{"registry.k8s.io/pause:" + tag, []v1.Layer{standIn("/pause")}, entrypoint("65535:65535", "/pause")}
	}
	network := networkTools()
	etcd := program("/usr/bin/etcd", "debian13/usr/bin/etcd")
	return []image{
		component("kube-apiserver", shell()),
		component("kube-controller-manager", shell()),
		component("kube-scheduler", shell()),
		component("kube-proxy", shell(), network),
		pause("3.10.1"), // kubeadm asks for this one.
		pause("3.10"),   // kind's config of containerd asks for this one.
		{name: "registry.k8s.io/etcd:3.6.5-0", layers: []v1.Layer{shell(), etcd, standIn("/usr/local/bin/etcd")}},
		{"registry.k8s.io/coredns/coredns:v1.12.1", []v1.Layer{standIn("/coredns")}, entrypoint("65532:65532", "/coredns")},
		{name: "lcm.test/net:1", layers: []v1.Layer{shell(), network}},
	}
}

// networkTools returns what kube-proxy and the CNI's script call.
func networkTools() v1.Layer {
	tools := debian("/usr/sbin/xtables-legacy-multi", "/usr/sbin/conntrack", "/bin/ip", "/usr/bin/curl", "/usr/bin/jq",
		libraries+"libm.so.6").withDebianFolder(libraries + "xtables")
	for _, name := range []string{"iptables", "iptables-save", "iptables-restore", "ip6tables", "ip6tables-save", "ip6tables-restore"} {
		tools["/usr/sbin/"+name] = file{link: "xtables-legacy-multi"}
	}
	return tools.layer()
}

// managementImages returns the controllers of a management cluster with the docker provider.
func managementImages() []image {
	manager := func(repository, source, user string) image {
		return image{repository + ":" + *clusterAPI, []v1.Layer{shell(), program("/manager", source)}, entrypoint(user, "/manager")}
	}
	images := []image{
		manager("registry.k8s.io/cluster-api/cluster-api-controller", "programs/core", "65532"),
		manager("registry.k8s.io/cluster-api/kubeadm-bootstrap-controller", "programs/bootstrap", "65532"),
		manager("registry.k8s.io/cluster-api/kubeadm-control-plane-controller", "programs/control-plane", "65532"),
		manager("gcr.io/k8s-staging-cluster-api/capd-manager", "programs/docker", "0"),
	}
	layers := []v1.Layer{shell(), program("/certmanager", "programs/certmanager")}
	// No test runs the last one, but a copy must find it.
	for _, part := range []string{"controller", "webhook", "cainjector", "acmesolver"} {
		name := "quay.io/jetstack/cert-manager-" + part + ":" + *certManager
		images = append(images, image{name, layers, entrypoint("1000", "/certmanager", part)})
	}
	return images
}

// engineImages returns what the engine runs beside the nodes: the load balancer, under the name that the docker provider asks for.
func engineImages() []image {
	// haproxy needs a listener in order to start. The provider then replaces this config.
	const config = "global\n  maxconn 100\nfrontend waiting\n  bind *:6443\n  timeout client 5s\n"
	haproxy := debian("/usr/sbin/haproxy").with("/usr/local/etc/haproxy/haproxy.cfg", file{content: []byte(config)})
	layers := []v1.Layer{shell(), haproxy.layer(), standIn("/usr/local/bin/haproxy")}
	return []image{{"kindest/haproxy:v20230606-42a2262b", layers, v1.Config{StopSignal: "SIGUSR1"}}}
}

func entrypoint(user string, command ...string) v1.Config {
	return v1.Config{User: user, Entrypoint: command}
}
