package batch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// TestBatchesAreWhole spreads clusters over files in several ways. Each batch with a Cluster must have all that belongs to it.
func TestBatchesAreWhole(t *testing.T) {
	t.Parallel()
	const clusters = 40
	padding := "# " + strings.Repeat("x", batchSize/16) + "\n"
	parts := []string{
		`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: c%[1]d, namespace: a},
  spec: {topology: {classRef: {name: class, namespace: shared}}}}`,
		`{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: md%[1]d, namespace: a}, spec: {
  clusterName: c%[1]d, template: {spec: {infrastructureRef: {apiGroup: acme.example, kind: AcmeTemplate, name: t%[1]d}}}}}`,
		`{apiVersion: acme.example/v1, kind: AcmeTemplate, metadata: {name: t%[1]d, namespace: a}}`,
	}
	for name, fileOf := range map[string]func(cluster, part int) int{
		"a file for each cluster": func(cluster, _ int) int { return cluster },
		"a file for each object":  func(cluster, part int) int { return part*clusters + cluster },
		"a file for each kind":    func(_, part int) int { return part },
		"one file":                func(int, int) int { return 0 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := map[int]string{
				-1: "{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: class, namespace: shared}}",
			}
			for cluster := range clusters {
				for part, format := range parts {
					files[fileOf(cluster, part)] += "---\n" + padding + fmt.Sprintf(format, cluster) + "\n"
				}
			}
			folder := t.TempDir()
			for number, content := range files {
				putFile(t, filepath.Join(folder, fmt.Sprint("f", number, ".yaml")), content)
			}
			reader, err := Read(t.Context(), []string{folder}, []string{folder}, nil)
			if err != nil {
				t.Fatal(err)
			}
			counts, err := Map(t.Context(), reader, func(change validate.Change) (count int, _ error) {
				for _, object := range change.New {
					if number, isCluster := strings.CutPrefix(object.GetName(), "c"); isCluster && object.GetKind() == "Cluster" {
						count++
						wantNames(t, change.New, "class", "md"+number, "t"+number)
						wantNames(t, change.Old, "class", "c"+number, "md"+number, "t"+number)
					}
				}
				return count, nil
			})
			total := 0
			for _, count := range counts {
				total += count
			}
			if err != nil || total != clusters || slices.Max(counts) > clusters/4 {
				t.Errorf("the batches have %v clusters: %v", counts, err)
			}
		})
	}
}

func wantNames(t *testing.T, objects []*manifest.Object, names ...string) {
	t.Helper()
	for _, name := range names {
		if !slices.ContainsFunc(objects, func(object *manifest.Object) bool { return object.GetName() == name }) {
			t.Errorf("a batch lacks %s", name)
		}
	}
}
