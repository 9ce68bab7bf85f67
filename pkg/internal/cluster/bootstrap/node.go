package bootstrap

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Node is what kind's node needs beyond its container image.
type Node struct {
	// Mounts are paths of this machine, which the node gets under the same names.
	Mounts   []string
	Files    []File
	Commands []string
}

// A File is one of a node's.
type File struct {
	Path, Mode string
	Content    []byte
}

// NodeTemplate is a cluster of one worker that stands for kind's node. The overlays that give machines a proxy, a mirror
// and a CA run on it, so that kind gets these in the same way.
const NodeTemplate = `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: kind}
spec:
  clusterNetwork: {pods: {cidrBlocks: [10.244.0.0/16]}, services: {cidrBlocks: [10.96.0.0/16]}, serviceDomain: cluster.local}
  controlPlaneEndpoint: {host: "${CLUSTER_NAME}-control-plane", port: 6443}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: kind}
spec:
  clusterName: kind
  template: {spec: {bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: kind}}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: kind}
spec: {template: {spec: {}}}
`

// NodeOf returns the files and commands in a rendering of NodeTemplate.
func NodeOf(objects []*manifest.Object) (node Node, err error) {
	index := manifest.NewIndex(objects)
	for _, object := range objects {
		for _, fields := range object.Maps("spec", "template", "spec", "files") {
			entry := manifest.New(fields)
			content := entry.Text("content")
			name := entry.Text("contentFrom", "secret", "name")
			if secret := index[manifest.Key{GroupKind: kinds.Secret, Namespace: object.GetNamespace(), Name: name}]; secret != nil {
				content = secret.Text("stringData", entry.Text("contentFrom", "secret", "key"))
			}
			file := File{Path: entry.Text("path"), Mode: cmp.Or(entry.Text("permissions"), "0644"), Content: []byte(content)}
			if entry.Text("encoding") == "base64" {
				if file.Content, err = base64.StdEncoding.DecodeString(content); err != nil {
					return node, fmt.Errorf("the content of %s for kind's node: %w", file.Path, err)
				}
			}
			node.Files = append(node.Files, file)
		}
		commands, _ := manifest.Path{"spec", "template", "spec", "preKubeadmCommands"}.In(object.Object).([]any)
		for _, command := range commands {
			node.Commands = append(node.Commands, fmt.Sprint(command))
		}
	}
	return node, nil
}

// hostPaths returns the paths of this machine that some controllers mount. Another path is left to the node's own.
func hostPaths(components []*manifest.Object) (paths []string) {
	for _, object := range components {
		if object.GroupKind() != kinds.Deployment {
			continue
		}
		for _, volume := range object.Maps("spec", "template", "spec", "volumes") {
			path := manifest.New(volume).Text("hostPath", "path")
			if _, err := os.Stat(path); err == nil && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// withMounts returns a node with what the controllers need from this machine, if the user agrees.
func (n Node) withMounts(components []*manifest.Object, confirm func(question string) error) (Node, error) {
	if n.Mounts = hostPaths(components); len(n.Mounts) == 0 {
		return n, nil
	}
	return n, confirm(fmt.Sprintf("The providers' controllers need %s of this machine, which can give them full control of it. Mount that?",
		message.List(n.Mounts)))
}
