//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

const sixFeatures = `
NODE_HTTP_PROXY: http://proxy.test:3128
NODE_HTTPS_PROXY: http://proxy.test:3128
REGISTRY_MIRROR: https://mirror.test
ENABLE_AUDIT_LOGGING: true
ENABLE_MHC: true
NODE_FILES: [{path: /etc/motd, content: hello}]
WORKER_ZONES: [zone-a, zone-b, zone-c]
`

// plans measures docker's ytt plans beside the ytt CLI, which gets the plan alone and validates nothing.
func (s *bench) plans(b *testing.B) {
	const size = 500
	harness.Check(b, os.CopyFS(s.Path("docker"), os.DirFS("../../providers/infrastructure-docker")))
	ytt := func(name string) {
		s.Run("ytt", "--ignore-unknown-comments", "-v", "CLUSTER_NAME="+name, "-f", "docker/schema.yaml", "-f", "docker/plans/prod",
			"-f", "lib/cluster.lib.yaml=docker/lib/cluster.lib.yaml", "-f", "lib/rules.star=docker/lib/rules.star")
	}
	generate := func(more ...string) []string {
		return append([]string{"cluster", "generate", "--bom", s.builtin, "-i", "docker", "-p", "prod"}, more...)
	}
	race(b, "ytt/one", 41, s.lcm(generate("demo")...), func() { ytt("demo") })
	// Another vendor's plan runs in a worker.
	race(b, "ytt/one-in-a-worker", 41, s.lcm(generate("demo", "--bom", s.Write("folder.yaml",
		strings.Replace(s.Read("builtin.yaml"), "builtin://infrastructure-docker", "./docker", 1)))...), func() { ytt("demo") })

	var fleet strings.Builder
	for i := range size {
		fmt.Fprintf(&fleet, "---\nCLUSTER_NAME: c%d\n", i)
	}
	file := s.Write("ytt-fleet.yaml", fleet.String())
	for _, run := range [][2]string{{"fleet", ""}, {"fleet-with-features", sixFeatures}} {
		args := func() []string {
			return generate("--fleet", file, "-f", s.Write("shared.yaml", run[1]), "--output-dir", b.TempDir())
		}
		race(b, "ytt/"+run[0], 3, func() { s.Run(s.binary, args()...) }, func() {
			for i := range size {
				ytt(fmt.Sprint("c", i))
			}
		})
		s.peak(b, "memory/ytt-"+run[0], args()...)
	}

	s.addons(b, generate)

	zones := func(count int) func() {
		names := make([]string, count)
		for i := range names {
			names[i] = fmt.Sprint("zone-", i)
		}
		return s.lcm(generate("demo", "-p", "dev", "--set", "ENABLE_MHC=true", "--set", "WORKER_ZONES="+strings.Join(names, ","))...)
	}
	race(b, "ytt/zones", 5, zones(1000), zones(100))
}

// addons measures 20 add-ons of 5 MB in all beside one run of the ytt CLI over their files.
func (s *bench) addons(b *testing.B, generate func(...string) []string) {
	var entries, files []string
	for i := range 20 {
		var text strings.Builder
		for j := 0; text.Len() < 250_000; j++ {
			fmt.Fprintf(&text, addonWorkload, i, j)
		}
		files = append(files, "-f", s.Write(fmt.Sprintf("addon-%d/resources/all-%[1]d.yaml", i), text.String()))
		entries = append(entries, fmt.Sprintf("{name: overlay-a%d, version: v1.0.0, source: addon-%[1]d}", i))
	}
	bom := s.Write("addons.yaml",
		"{apiVersion: lcm/v1, kind: BOM, spec: {include: [builtin.yaml], providers: ["+strings.Join(entries, ",")+"]}}")
	race(b, "ytt/addons", 5, s.lcm(generate("demo", "--bom", bom)...), func() { s.Run("ytt", files...) })
}

const addonWorkload = `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-%[1]d-%[2]d
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: app-%[1]d-%[2]d}
  template:
    metadata:
      labels: {app: app-%[1]d-%[2]d}
    spec:
      containers:
        - name: app
          image: registry.example/app:v%[2]d
          args: [--listen=:8080, --verbose]
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
`
