package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const componentsPattern = "*components*.yaml"

// render writes clusterctl's output for each of a release's templates, and returns their rows without a verdict.
func (b *builder) render(ctx context.Context, r release) ([]row, error) {
	templates, err := matching(b.providerDir(r), "cluster-template*.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	config, err := b.writeClusterctlConfig(r)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, template := range templates {
		flavor := strings.TrimPrefix(strings.TrimSuffix(strings.TrimPrefix(template, "cluster-template"), ".yaml"), "-")
		result := row{release: r, plan: cmp.Or(flavor, "default"), match: "exact"}
		manifest, err := b.generate(ctx, config, "--infrastructure", shortName(r)+":"+r.Version, "--flavor", flavor)
		if err != nil {
			// clusterctl wants a file for each ClusterClass that a flavor names. With --from it looks for none.
			alone, aloneErr := b.generate(ctx, config, "--from", filepath.Join(b.providerDir(r), template))
			if aloneErr != nil || !namesClass(alone) {
				return nil, fmt.Errorf("%s: %w", template, err)
			}
			manifest, result.match = alone, "subset"
		}
		err = writeFile(b.expectedFile(r, result.plan), manifest)
		if err != nil {
			return nil, err
		}
		rows = append(rows, result)
	}
	return rows, nil
}

func shortName(r release) string { return strings.TrimPrefix(r.Name, "infrastructure-") }

// writeClusterctlConfig returns the path of a config with the provider's values, and its folder in place of GitHub.
func (b *builder) writeClusterctlConfig(r release) (string, error) {
	variables, err := own.ReadFile("values/" + r.Name + ".yaml")
	if err != nil {
		return "", err
	}
	config := map[string]any{}
	err = yaml.Unmarshal(variables, &config)
	if err != nil {
		return "", fmt.Errorf("values/%s.yaml: %w", r.Name, err)
	}
	components, err := matching(b.providerDir(r), componentsPattern)
	if err != nil {
		return "", err
	}
	config["providers"] = []map[string]string{
		{"name": shortName(r), "type": "InfrastructureProvider", "url": filepath.Join(b.providerDir(r), components[0])},
	}
	data, err := yaml.Marshal(config)
	if err != nil {
		return "", err
	}
	file := filepath.Join(b.scratch, "clusterctl.yaml")
	return file, os.WriteFile(file, data, 0o644)
}

func (b *builder) generate(ctx context.Context, config string, source ...string) ([]byte, error) {
	args := []string{
		"generate", "cluster", "demo", "--config", config, "--target-namespace", "default",
		"--kubernetes-version", "v1.33.1", "--control-plane-machine-count", "3", "--worker-machine-count", "2",
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "clusterctl", append(args, source...)...)
	// The caller's variables would win over the values, and their kubeconfig would lead clusterctl to a cluster.
	cmd.Env = []string{"HOME=" + b.scratch, "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "GOPROXY=off"}
	cmd.Stderr = &stderr
	manifest, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("clusterctl: %w\n%s", err, &stderr)
	}
	return manifest, nil
}

// namesClass reports whether a manifest has a Cluster that is made from a ClusterClass.
func namesClass(manifest []byte) bool {
	clusters, err := objectsOfKind(manifest, "Cluster")
	return err == nil && slices.ContainsFunc(clusters, func(cluster unstructured.Unstructured) bool {
		_, found, _ := unstructured.NestedFieldNoCopy(cluster.Object, "spec", "topology")
		return found
	})
}
