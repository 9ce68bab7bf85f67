package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomInputs(random *rand.Rand) inputs {
	fields := []string{
		pick(random, "ntp: one", "ntp: two", "other: 1"),
		pick(random, "", "files: [{path: /a}]", "files: [{path: /a}, {path: /b}]"),
		pick(random, "", "proxy: {}", "proxy: {http: a}", "proxy: {http: b, https: c}"),
		pick(random, "", "args: [{name: v, value: a}]", "args: [{name: v, value: b}, {name: w, value: c}]"),
	}
	return inputs{
		plane: strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), ", "),
		image: pick(random, "one", "two", "three"), note: pick(random, "", "x", "z"),
		workers: pick(random, "a", "ab"), replicas: 1 + random.IntN(3),
	}
}

// TestPlansConvergeAndLoseNothing mixes changes, hand edits and interrupted runs.
func TestPlansConvergeAndLoseNothing(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, s := rand.New(rand.NewPCG(seed, 1)), newServer(t)
			s.apply(randomInputs(random).render(t))
			// theirs holds what was set by hand in the control plane, by its path.
			theirs := map[string]any{}
			for round := range 8 {
				if random.IntN(2) == 0 {
					path := pick(random, "spec.ntp", "spec.files", "spec.proxy.http",
						"spec.proxy.mine", "spec.mine", "metadata.labels.mine")
					theirs[path] = fmt.Sprint("mine-", round)
					if path == "spec.files" {
						theirs[path] = list(map[string]any{"path": theirs[path]})
					}
					s.edit("Plane/plane", path, theirs[path])
				}
				request := Request{
					Desired: randomInputs(random).render(t), Exact: random.IntN(2) == 0, Force: random.IntN(4) == 0,
					Counts: Counts{Workers: Count{Set: true, Given: true}},
				}
				plan := s.plan(request)
				if len(plan.Conflicts) > 0 {
					continue
				}
				steps := pick(random, len(plan.Steps), len(plan.Steps), random.IntN(len(plan.Steps)+1))
				s.run(plan, request.Desired, steps)
				for path, content := range theirs {
					forced := request.Force && slices.ContainsFunc(plan.Drift, func(drift Drift) bool {
						return strings.HasPrefix(path, PathText(drift.Path))
					})
					switch now := At(s.find("Plane/plane"), pathOf(path)); {
					case same(now, content):
					case forced:
						delete(theirs, path)
					default:
						t.Fatalf("round %d: %s was %v, and is %v after %s", round, path, content, now, outline(plan))
					}
				}
				if steps == len(plan.Steps) {
					s.checkConverged(request, theirs)
				}
			}
		})
	}
}

func (s *server) checkConverged(request Request, theirs map[string]any) {
	s.t.Helper()
	if again := s.plan(request); !again.Empty() || len(again.Conflicts) > 0 {
		s.t.Fatalf("there is still: %+v", again)
	}
	for _, desired := range request.Desired {
		live := s.objects[desired.Key()]
		for _, key := range Templates(live) {
			if got, want := s.objects[key].Text("spec", "image"), request.Desired[0].Text("spec", "image"); got != want {
				s.t.Fatalf("%s has the image %s, not %s", live, got, want)
			}
		}
		paths := []string{"spec.ntp", "spec.other", "spec.files", "spec.proxy.http", "spec.proxy.https", "spec.replicas", "data"}
		for _, path := range paths {
			if got, want := At(live, pathOf(path)), At(desired, pathOf(path)); theirs[path] == nil && !same(got, want) {
				s.t.Fatalf("%s has %s: %v, not %v", live, path, got, want)
			}
		}
	}
}
