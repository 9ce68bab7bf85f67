//go:build e2e

package e2e

import "slices"

// The stories of changes to a node pool that Cluster API does not carry out as they read.

// followBounds wants a pool's count to move into new bounds, although no autoscaler runs.
func (s *story) followBounds() {
	s.create("-w", "0")
	// Core moves a count into the bounds when the count is dropped, so only a pool that has bounds already shows what lcm does.
	s.LCM(s.setPool("--min", "1", "--max", "3")...)
	first, others := s.poolMachines()

	s.LCM(s.setPool("--min", "2", "--max", "3")...)
	if raised, _ := s.poolMachines(); len(first) != 1 || len(raised) != 2 || !slices.Contains(raised, first[0]) {
		s.t.Fatalf("the pool had %v, and with at least two has %v", first, raised)
	}

	s.wantOnlyGroup(s.machinesInPlan(s.setPool("--min", "1", "--max", "1")...), "demo-gpu", "delete")
	if lowered, rest := s.poolMachines(); len(lowered) != 1 || !slices.Equal(rest, others) {
		s.t.Errorf("with at most one the pool has %v; the other machines were %v, and are %v", lowered, others, rest)
	}
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}

// taintOnePool moves the cluster to a class of its own, which replaces only the machines whose templates differ.
func (s *story) taintOnePool() {
	s.create()
	s.LCM(s.setPool("--replicas", "1")...)
	plain, others := s.poolMachines()

	s.wantOnlyGroup(s.machinesInPlan(s.setPool("--taint", "gpu=true:NoSchedule")...), "demo-gpu", "replace", "may-replace")
	if tainted, rest := s.poolMachines(); len(tainted) != 1 || slices.Equal(tainted, plain) || !slices.Equal(rest, others) {
		s.t.Errorf("the pool had %v, and has %v; the other machines were %v, and are %v", plain, tainted, others, rest)
	}
}
