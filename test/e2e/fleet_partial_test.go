//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// writeFleet writes a fleet of clusters without workers, to spare the controllers.
func (s *story) writeFleet(file string, names ...string) {
	var fleet strings.Builder
	for _, name := range names {
		fmt.Fprintf(&fleet, "- {CLUSTER_NAME: %s, WORKER_MACHINE_COUNT: 0}\n", name)
	}
	s.Write(file, fleet.String())
}

func (s *story) onFleet(command string, more ...string) []string {
	args := []string{"cluster", command, "--fleet", "fleet.yaml", "-n", s.namespace, "-i", "docker", "-p", plainPlan,
		"--kubernetes-version", "v1.33.1", "-o", "json"}
	if command == "apply" {
		args = append(args, "--timeout", "15m")
	}
	return append(args, more...)
}

func (s *story) wantOutcomes(result harness.Result, code int, want string) {
	s.t.Helper()
	var outcomes []lcm.ClusterOutcome
	err := json.Unmarshal([]byte(result.Stdout), &outcomes)
	var got []string
	for _, outcome := range outcomes {
		got = append(got, outcome.Name+" "+outcome.Outcome)
	}
	if err != nil || result.Code != code || strings.Join(got, ", ") != want {
		s.t.Errorf("want exit %d and %s, got exit %d and %v (%v)\n%s", code, want, result.Code, got, err, result.Stderr)
	}
}

// interruptAt sends lcm the signal of Ctrl-C once it has said a cue.
func (s *story) interruptAt(cue string, args ...string) harness.Result {
	var stdout, said bytes.Buffer
	cmd := s.Command("lcm", args...)
	cmd.Stdout = &stdout
	stderr := io.TeeReader(harness.Must(cmd.StderrPipe())(s.t), &said)
	background(s.t, cmd)
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.Contains(lines.Text(), cue) {
			harness.Check(s.t, cmd.Process.Signal(os.Interrupt))
			break
		}
	}
	harness.Must(io.Copy(io.Discard, stderr))(s.t)
	_ = cmd.Wait() // the result has the exit code
	return harness.Result{Stdout: stdout.String(), Stderr: said.String(), Code: cmd.ProcessState.ExitCode()}
}

// goOnWithFleet has a fleet meet a pause, Ctrl-C and the loss of an entry.
func (s *story) goOnWithFleet() {
	apply := func(more ...string) harness.Result { return s.Try("lcm", s.onFleet("apply", more...)...) }
	label := func(value string) []string {
		return []string{"--overlay", s.Write("label.yaml", overlayOf("Cluster", "metadata: {labels: {round: "+value+"}}"))}
	}
	wantLabels := func(want string) {
		s.t.Helper()
		if got := s.kubectl("get", "clusters", "-o", "jsonpath={.items[*].metadata.labels.round}"); got != want {
			s.t.Errorf("the clusters have the labels %q, want %q", got, want)
		}
	}
	s.writeFleet("fleet.yaml", "one", "three", "two")
	s.wantOutcomes(apply(append(label("a"), "--max-parallel", "3")...), 0, "one created, three created, two created")

	s.patch("cluster/one", `{"spec": {"paused": true}}`)
	s.wantOutcomes(apply(label("a")...), 0, "one unchanged, three unchanged, two unchanged")
	s.wantOutcomes(apply(label("b")...), 1, "one paused, three changed, two changed")
	wantLabels("a b b")
	s.patch("cluster/one", `{"spec": {"paused": null}}`)
	s.wantOutcomes(apply(append(label("c"), "--only", "one", "--only", s.namespace+"/two")...), 0, "one changed, two changed")
	wantLabels("c b c")

	// Runs that change nothing have a summary too.
	s.wantOutcomes(apply("--set", "PLANE_IMAGE=2s"), 1, "one not-started, three not-started, two not-started")
	s.Write("fleet.yaml", s.Read("fleet.yaml")+"- {CLUSTER_NAME: bad, CLUSTER_PLAN: absent}\n")
	s.wantOutcomes(apply(), 1, "one not-started, three not-started, two not-started, bad refused")

	s.writeFleet("fleet.yaml", "one", "slow, PLANE_IMAGE: 10h", "two")
	result := s.interruptAt("Created cluster slow", s.onFleet("apply", label("d")...)...)
	s.wantOutcomes(result, 1, "one changed, slow interrupted, two not-started")
	harness.Contains(s.t, result.Stderr, "cluster "+s.namespace+"/three has left")
	wantLabels("d d b c")

	s.writeFleet("fleet.yaml", "one")
	s.writeFleet("other.yaml", "two")
	s.LCM(s.onFleet("apply", append(label("d"), "--fleet", "other.yaml")...)...)
	notes := s.LCM(s.onFleet("diff", append(label("d"), "--exit-code")...)...).Stderr
	if harness.Contains(s.t, notes, "/three has left", "/slow has left"); strings.Count(notes, "has left") != 2 {
		s.t.Errorf("the notes name a cluster that is in a fleet:\n%s", notes)
	}
	s.LCM("cluster", "delete", "slow", "-n", s.namespace, "-y")
	if notes := s.LCM(s.onFleet("diff", label("d")...)...).Stderr; strings.Contains(notes, "/slow") {
		s.t.Errorf("a note names a deleted cluster:\n%s", notes)
	}
	s.kubectl("get", "cluster/three")
}
