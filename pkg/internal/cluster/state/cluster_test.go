package state

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func decodeAll(secrets []*manifest.Object) (Cluster, error) {
	return DecodeCluster(secrets[len(secrets)-1], func(name string) (*manifest.Object, error) {
		for _, secret := range secrets {
			if secret.GetName() == name {
				return secret, nil
			}
		}
		return nil, nil
	})
}

// recordOf returns a record with a file of some size that does not compress.
func recordOf(size int) Cluster {
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it always fills the slice
	return Cluster{Applied: &Revision{
		Values:   map[string]Value{"A": {Text: "a"}},
		Overlays: []Overlay{{Path: "site", Files: map[string][]byte{"noise": noise}}},
		Manifest: []map[string]any{{"kind": "Cluster", "spec": map[string]any{"large": int64(1) << 60}}},
	}}
}

func TestSecretsOpenWhole(t *testing.T) {
	for size, parts := range map[int]int{1: 1, partSize + 1: 2} {
		record := recordOf(size)
		secrets := record.Secrets("team", "demo")
		got, err := decodeAll(secrets)
		if err != nil || len(secrets) != parts || !reflect.DeepEqual(got, record) {
			t.Errorf("%d bytes: %d parts, %v", size, len(secrets), err)
		}
		if _, err := decodeAll(secrets[parts-1:]); parts > 1 && (err == nil || !strings.Contains(err.Error(), "is missing")) {
			t.Errorf("without a part: %v", err)
		}
	}
}

func TestCheckSize(t *testing.T) {
	for size, fits := range map[int]bool{1 << 10: true, MaxSize: false} {
		revision := Revision{Values: map[string]Value{"A": {Text: strings.Repeat("a", size)}}}
		if err := revision.CheckSize(); (err == nil) != fits {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}
