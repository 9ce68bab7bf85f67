package kube

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kubetest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A scene is a server with at most one note, which a plan has seen and which someone else may change.
type scene struct {
	*kubetest.Server
	t      *testing.T
	client *Client
	seen   *manifest.Object
}

func note(name, text string) *manifest.Object {
	return manifest.New(map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": "ns", "name": name},
		"data": map[string]any{"text": text},
	})
}

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) live() *manifest.Object { return manifest.NewIndex(s.All())[note("note", "").Key()] }

func (s *scene) store(verb kubetest.Verb, object *manifest.Object) *manifest.Object {
	stored, err := s.Store(kubetest.Write{Manager: "someone", Verb: verb}, object)
	s.check(err)
	return stored
}

func (s *scene) put(value any, path ...string) {
	object := s.live()
	object.Put(value, path...)
	s.store(kubetest.Update, object)
}

// What someone else does.
func (s *scene) nothing()     {}
func (s *scene) create()      { s.store(kubetest.Create, note("note", "old")) }
func (s *scene) remove()      { s.check(s.Remove("someone", s.seen.Key(), metav1.DeleteOptions{})) }
func (s *scene) recreate()    { s.remove(); s.create() }
func (s *scene) edit()        { s.put("theirs", "data", "text") }
func (s *scene) label()       { s.put("b", "metadata", "labels", "a") }
func (s *scene) report()      { s.put(s.live().GetResourceVersion(), "status", "seen") }
func (s *scene) startDelete() { s.put([]any{"a"}, "metadata", "finalizers"); s.remove() }

func (s *scene) adopt() {
	object := s.live()
	object.SetOwnerReferences([]metav1.OwnerReference{s.store(kubetest.Create, note("owner", "")).AsOwner()})
	s.store(kubetest.Update, object)
}

// What lcm does.
func (s *scene) write(w Write, mode Mode) error {
	w.Seen = s.seen
	_, err := s.client.Write(s.t.Context(), w, mode)
	return err
}

func setText(text string) func(*manifest.Object) error {
	return func(latest *manifest.Object) error { latest.Put(text, "data", "text"); return nil }
}

func (s *scene) apply(mode Mode) error  { return s.write(Write{Body: note("note", "new")}, mode) }
func (s *scene) update(mode Mode) error { return s.write(Write{Edit: setText("new")}, mode) }
func (s *scene) both(mode Mode) error {
	return s.write(Write{Edit: setText("half"), Body: note("note", "new")}, mode)
}
func (s *scene) delete(mode Mode) error { return s.client.Delete(s.t.Context(), s.seen, mode) }

// outcome returns "ok", "changed" or "failed", and the note's text or "absent".
func (s *scene) outcome(err error) string {
	result, text := "ok", "absent"
	switch {
	case errors.Is(err, ErrChanged):
		result = "changed"
	case err != nil:
		result = "failed"
	}
	if live := s.live(); live != nil {
		text = live.Text("data", "text")
	}
	return result + " " + text
}

// inScene runs a test in a bubble, so that the pauses between attempts take no time.
func inScene(t *testing.T, name string, exists bool, test func(*scene)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			server, err := kubetest.New("{type: object, x-kubernetes-preserve-unknown-fields: true}", kinds.ConfigMap.WithVersion("v1"))
			s := &scene{Server: server, t: t}
			s.check(err)
			s.client, err = New(t.Context(), server.Config("lcm"), "ns", new(message.Notifier))
			s.check(err)
			if exists {
				s.create()
				s.seen = s.live()
			}
			test(s)
		})
	})
}

// atWrite runs a function between lcm's last read and each of its first few writes.
func (s *scene) atWrite(times int, meanwhile func(*scene), fault kubetest.Fault) {
	s.Intercept = func(r kubetest.Request) kubetest.Fault {
		if r.Method == http.MethodGet || times == 0 {
			return kubetest.NoFault
		}
		times--
		meanwhile(s)
		return fault
	}
}

type action = func(*scene, Mode) error

func TestGuard(t *testing.T) {
	actions := map[string]action{"apply": (*scene).apply, "update": (*scene).update, "both": (*scene).both, "delete": (*scene).delete}
	for _, c := range []struct {
		name          string
		meanwhile     func(*scene)
		write, delete string
	}{
		{"nothing", (*scene).nothing, "ok new", "ok absent"},
		{"a status", (*scene).report, "ok new", "ok absent"},
		{"an owner", (*scene).adopt, "ok new", "changed old"},
		{"an edit", (*scene).edit, "changed theirs", "changed theirs"},
		{"a label", (*scene).label, "changed old", "changed old"},
		{"another UID", (*scene).recreate, "changed old", "changed old"},
		{"a deletion begins", (*scene).startDelete, "changed old", "ok old"},
		{"a deletion", (*scene).remove, "changed absent", "ok absent"},
	} {
		for verb, act := range actions {
			for _, isLate := range []bool{false, true} {
				inScene(t, fmt.Sprint(c.name, "/", verb, "/late=", isLate), true, func(s *scene) {
					if isLate {
						s.atWrite(1, c.meanwhile, kubetest.NoFault)
					} else {
						c.meanwhile(s)
					}
					want := c.write
					if verb == "delete" {
						want = c.delete
					}
					err := act(s, Real)
					if got := s.outcome(err); got != want {
						s.t.Errorf("got %s (%v), want %s", got, err, want)
					}
				})
			}
		}
	}
}

// Controllers fill in a new object while a plan is made.
func TestDryDeleteTakesAChangedObject(t *testing.T) {
	for want, meanwhile := range map[string]func(*scene){"ok theirs": (*scene).edit, "ok old": (*scene).adopt} {
		inScene(t, want, true, func(s *scene) {
			meanwhile(s)
			if got := s.outcome(s.delete(DryRun)); got != want {
				s.t.Errorf("got %s", got)
			}
		})
	}
}

func TestGuardCreatesOnlyWhatIsAbsent(t *testing.T) {
	for want, meanwhile := range map[string]func(*scene){"ok new": (*scene).nothing, "changed old": (*scene).create} {
		inScene(t, want, false, func(s *scene) {
			s.atWrite(1, meanwhile, kubetest.NoFault)
			if got := s.outcome(s.apply(Real)); got != want {
				s.t.Errorf("got %s", got)
			}
		})
	}
}

func TestCreatedFieldsCanBeRemoved(t *testing.T) {
	inScene(t, "by the next apply", false, func(s *scene) {
		first := note("note", "old")
		first.Put("x", "data", "extra")
		s.check(s.write(Write{Body: first}, Real))
		s.seen = s.live()
		if s.check(s.apply(Real)); s.live().Text("data", "extra") != "" {
			s.t.Errorf("got %v", s.live().Object["data"])
		}
	})
}

func TestGuardUnderFaults(t *testing.T) {
	for _, c := range []struct {
		name   string
		exists bool
		act    action
		// lost is the outcome of a request whose answer is lost, and again that of the same call afterwards.
		lost, again string
	}{
		{"create", false, (*scene).apply, "failed new", "changed new"},
		{"apply", true, (*scene).apply, "failed new", "changed new"},
		{"update", true, (*scene).update, "failed new", "changed new"},
		{"both", true, (*scene).both, "failed half", "changed half"},
		{"delete", true, (*scene).delete, "failed absent", "ok absent"},
	} {
		inScene(t, c.name+"/lost answer", c.exists, func(s *scene) {
			s.atWrite(1, (*scene).nothing, kubetest.LosesAnswer)
			err := c.act(s, Real)
			if lost, again := s.outcome(err), s.outcome(c.act(s, Real)); lost != c.lost || again != c.again || !Transient(err) {
				s.t.Errorf("got %s (%v), and then %s", lost, err, again)
			}
		})
		inScene(t, c.name+"/dry run", c.exists, func(s *scene) {
			want := s.outcome(nil)
			if got := s.outcome(c.act(s, DryRun)); got != want {
				s.t.Errorf("got %s, want %s", got, want)
			}
		})
		if !c.exists {
			continue
		}
		inScene(t, c.name+"/unreadable", true, func(s *scene) {
			s.Intercept = func(r kubetest.Request) kubetest.Fault {
				if r.IsWrite() {
					return kubetest.NoFault
				}
				return kubetest.Forbids
			}
			if got := s.outcome(c.act(s, Real)); got != "failed old" {
				s.t.Errorf("got %s", got)
			}
		})
		inScene(t, c.name+"/a controller wins every race", true, func(s *scene) {
			s.atWrite(conflictAttempts, (*scene).report, kubetest.NoFault)
			if err := c.act(s, Real); s.outcome(err) != "failed old" || !Transient(err) {
				s.t.Errorf("got %s (%v)", s.outcome(err), err)
			}
		})
	}
}
