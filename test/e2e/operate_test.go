//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// asOperator returns the story with a user who has only the Role that the manual gives.
func (s *story) asOperator() *story {
	role := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(read(s.t, "../../docs/permissions.md"))[1]
	s.Run("kubectl", "create", "namespace", s.namespace)
	s.kubectl("create", "-f", s.Write("role.yaml", role))
	s.kubectl("create", "rolebinding", "operator", "--role", "cluster-operator", "--user", "operator-"+s.namespace)
	config := harness.Must(clientcmd.Load([]byte(s.kubectl("config", "view", "--flatten"))))(s.t)
	for _, user := range config.AuthInfos {
		user.Impersonate = "operator-" + s.namespace
	}
	harness.Check(s.t, clientcmd.WriteToFile(*config, s.Path("operator.kubeconfig")))
	operator := *s
	operator.User = s.With("KUBECONFIG=" + s.Path("operator.kubeconfig"))
	return &operator
}

func (s *story) machine(command string, more ...string) []string {
	return append([]string{"cluster", "machine"}, s.on(command, more...)[1:]...)
}

// byRole returns the machines of the control plane, and the others.
func (s *story) byRole() (controlPlane, workers []lcm.Machine) {
	for _, machine := range readJSON[[]lcm.Machine](s, s.machine("list")...) {
		if machine.ControlPlane {
			controlPlane = append(controlPlane, machine)
		} else {
			workers = append(workers, machine)
		}
	}
	return controlPlane, workers
}

// operate lives through a cluster's life with the least rights.
func (s *story) operate() {
	admin, s := s, s.asOperator()
	if s.Try("kubectl", "get", "secrets", "-n", "default").Code == 0 {
		s.t.Fatal("the operator may do anything")
	}
	s.create()
	plane, workers := s.byRole()
	wantNew := func(newPlane, newWorker bool) {
		s.t.Helper()
		nowPlane, nowWorkers := s.byRole()
		if len(nowPlane) != 1 || len(nowWorkers) != 1 || nowWorkers[0].Node == "" || !nowWorkers[0].Ready ||
			(nowPlane[0].Name != plane[0].Name) != newPlane || (nowWorkers[0].Name != workers[0].Name) != newWorker {
			s.t.Fatalf("the machines were %v %v, and are %v %v", plane, workers, nowPlane, nowWorkers)
		}
		plane, workers = nowPlane, nowWorkers
		s.wantNoDiff(s.with("diff")...)
	}

	soon := time.Now().AddDate(0, 0, 29).UTC()
	admin.kubectl("annotate", "machine", plane[0].Name, "machine.cluster.x-k8s.io/certificates-expiry="+soon.Format(time.RFC3339))
	eventually(s.t, func() error {
		if list := s.LCM("cluster", "list", "-n", s.namespace).Stdout; !strings.Contains(list, "expire-"+soon.Format(time.DateOnly)) {
			return fmt.Errorf("got %s", list)
		}
		return nil
	})
	harness.Contains(s.t, s.LCM(s.on("get")...).Stdout, soon.Format(time.DateOnly))
	s.LCM(s.on("restart", "--wait")...)
	wantNew(true, true)
	if workers[0].Created.Before(plane[0].Created) || readJSON[lcm.ClusterDetails](s, s.on("get")...).CertificatesExpireSoon {
		s.t.Errorf("after the restart: %v %v", plane, workers)
	}
	s.Refused("no node pool", s.on("restart", "--node-pool", "none")...)
	s.LCM(s.on("restart", "--node-pool", "md-0", "--wait")...)
	wantNew(false, true)

	s.LCM(s.on("diagnose")...)
	s.LCM(s.on("pause")...)
	s.wantField("Cluster", "spec.paused", "true")
	s.wantNoDiff(s.with("diff")...)
	s.Refused("cluster resume", s.on("restart")...)
	s.Refused("cluster resume", s.machine("delete", workers[0].Name, "-y")...)
	s.LCM(s.on("resume")...)

	s.Refused("quorum", s.machine("delete", plane[0].Name, "-y")...)
	s.Refused("--yes", s.machine("delete", workers[0].Name)...)
	s.LCM(s.machine("delete", workers[0].Node, "-y", "--wait")...)
	wantNew(false, true)

	// Neither a change nor its rollback undoes a restart, and none of the above is a revision.
	s.LCM(s.on("upgrade", "--set", "ENABLE_MHC=true", "--wait")...)
	s.LCM(s.on("rollback", "-y", "--wait")...)
	wantNew(false, false)
	if history := s.wantHistory("1* 2* 3*"); history[0].User != "operator-"+s.namespace {
		s.t.Errorf("got %+v", history[0])
	}
	s.LCM(s.on("scale", "-w", "0", "--wait")...)
	s.LCM(s.on("delete", "-y", "--wait")...)
	admin.wantExists("cluster/demo", false)
}

// keepQuorum deletes one of three machines of the control plane, and no second one until that is replaced.
func (s *story) keepQuorum() {
	s.create("-c", "3", "-w", "0")
	plane, _ := s.byRole()
	const hold = "pre-drain.delete.hook.machine.cluster.x-k8s.io/test"
	s.kubectl("annotate", "machine", plane[0].Name, hold+"=test")
	s.LCM(s.machine("delete", plane[0].Name, "-y")...)
	s.Refused("quorum", s.machine("delete", plane[1].Name, "-y")...)
	waiting := s.launch(nil, s.machine("delete", plane[0].Name, "--wait")...)
	s.kubectl("annotate", "machine", plane[0].Name, hold+"-")
	s.wantExit(0, waiting.result(runPatience))
	if now := s.machines(); len(now) != 3 || slices.Contains(now, plane[0].Name) || !slices.Contains(now, plane[1].Name) {
		s.t.Errorf("the machines were %v, and are %v", plane, now)
	}

	// A pause hides a deletion, which resuming must not set off unasked.
	s.LCM(s.on("pause")...)
	s.kubectl("delete", "cluster/demo", "--wait=false")
	s.Refused("--yes", s.on("resume")...)
	s.wantField("Cluster", "spec.paused", "true")
	s.LCM(s.on("resume", "-y")...)
	s.kubectl("wait", "--for=delete", "cluster/demo", "--timeout=10m")
}

const appliedOnce = `{apiVersion: v1, kind: Secret, metadata: {name: cloud}, type: addons.cluster.x-k8s.io/resource-set, stringData: {
  data: "{apiVersion: v1, kind: Secret, metadata: {name: cloud, namespace: kube-system}, data: {password: %s}}"}}
---
{apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSet, metadata: {name: once},
  spec: {clusterSelector: {matchLabels: {cluster.x-k8s.io/cluster-name: demo}}, resources: [{kind: Secret, name: cloud}]}}
`

// rotateAppliedOnce reads each password from the workload cluster's own API server.
func (s *story) rotateAppliedOnce() {
	label := s.Write("label.yaml", overlayOf("Cluster", "metadata: {labels: {cluster.x-k8s.io/cluster-name: demo}}"))
	encoded := func(password string) string { return base64.StdEncoding.EncodeToString([]byte(password)) }
	inputs := func(password string) []string {
		return []string{"-w", "0", "--overlay", label, "--overlay", s.Write("cloud.yaml", fmt.Sprintf(appliedOnce, encoded(password)))}
	}
	arrives := func(password string) {
		s.t.Helper()
		shows(s.User, encoded(password), "--kubeconfig", "demo.kubeconfig", "get", "--raw", "/api/v1/namespaces/kube-system/secrets/cloud")
	}
	s.create(inputs("first-password")...)
	s.Write("demo.kubeconfig", s.LCM("cluster", "kubeconfig", "get", "demo", "-n", s.namespace).Stdout)
	arrives("first-password")
	before := s.machines()
	for _, password := range []string{"second-password", "third-password"} {
		s.LCM(s.with("apply", inputs(password)...)...)
		arrives(password)
		s.wantNoDiff(s.with("diff", inputs(password)...)...)
	}
	s.LCM(s.on("rollback", "1")...)
	arrives("first-password")
	s.wantMachines(before)
}
