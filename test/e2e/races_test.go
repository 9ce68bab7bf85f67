//go:build e2e

package e2e

import (
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The stories in which the management cluster changes while lcm waits at its question.

func (s *story) planAgain() {
	wanted, spare := s.configMapOverlay("wanted"), s.configMapOverlay("spare")
	s.create("-w", "0", wanted, spare)

	s.part("a new user", func(s *story) {
		question := s.ask(s.with("apply", "-w", "0", spare)...)
		s.LCM(forCluster("other", s.with("create", "-w", "0", wanted))...)
		s.wantExit(0, question.answer("y"))
		s.wantExists("configmap/wanted", true)
	})
	s.part("a new Secret", func(s *story) {
		login := s.Write("login.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: ours}}")
		question := s.ask(s.with("apply", "-w", "0", "--overlay", login)...)
		s.kubectl("create", "secret", "generic", "login", "--from-literal", "word=theirs")
		s.wantExit(1, question.answer("y"))
		harness.Contains(s.t, s.kubectl("get", "secret/login", "-o", "go-template={{base64decode .data.word}}"), "theirs")
		s.wantExists("configmap/spare", true)
	})
}

func (s *story) adoptTwice() {
	s.install()
	loser := s.ask(s.with("apply", "--adopt", "--set", "NTP_SERVERS=[loser.test]")...)
	s.LCM(s.with("apply", "--adopt")...)
	s.wantUntouched(func() { s.wantExit(1, loser.answer("y")) })
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}
