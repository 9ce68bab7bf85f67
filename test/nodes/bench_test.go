//go:build nodes

package nodes

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// byHand takes the steps of `create` with the usual tools. It waits only where the next step would fail otherwise.
const byHand = `
kind create cluster --name bootstrap --config "$KIND_CONFIG"
init="clusterctl init --config $CLUSTERCTL_CONFIG --infrastructure docker --wait-providers"
$init
until kubectl apply -f "$MANIFEST"; do sleep 1; done
kubectl wait --for=condition=ControlPlaneInitialized cluster/hub --timeout 8m
clusterctl get kubeconfig hub >hub.kubeconfig
kubectl wait --for=condition=Available cluster/hub --timeout 8m
$init --kubeconfig hub.kubeconfig
clusterctl move --to-kubeconfig hub.kubeconfig
kubectl --kubeconfig hub.kubeconfig wait --for=condition=Available cluster/hub --timeout 8m
kind delete cluster --name bootstrap
`

// BenchmarkCreate runs lcm and the script in turns, and reports their medians and the ratio.
func BenchmarkCreate(b *testing.B) {
	const rounds = 3
	var ours, peer []float64
	measure := func(times *[]float64, name string, prepare func(r *rig) (run func())) {
		b.Run(name, func(b *testing.B) {
			run := prepare(newRig(b))
			start := time.Now()
			run()
			*times = append(*times, time.Since(start).Seconds())
		})
	}
	for round := range rounds {
		measure(&ours, fmt.Sprint("lcm-", round), func(r *rig) func() { return func() { r.LCM(r.createArgs("-y")...) } })
		measure(&peer, fmt.Sprint("peer-", round), func(r *rig) func() {
			manifest := r.LCM(append([]string{"cluster", "generate", "hub", "--set", "SELF_HOSTED=true"}, r.inputs()...)...).Stdout
			user := r.With("KIND_CONFIG="+r.KindConfig, "MANIFEST="+r.Write("hub.yaml", manifest), "GOPROXY=off",
				"CLUSTERCTL_CONFIG="+filepath.Join(os.Getenv("NODES_STATE"), "clusterctl.yaml"))
			return func() { user.Run("sh", "-ec", byHand) }
		})
	}
	if len(ours) < rounds || len(peer) < rounds {
		return
	}
	b.Run("medians", func(b *testing.B) {
		slices.Sort(ours)
		slices.Sort(peer)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ours[rounds/2], "lcm-s")
		b.ReportMetric(peer[rounds/2], "peer-s")
		b.ReportMetric(ours[rounds/2]/peer[rounds/2], "ratio")
	})
}
