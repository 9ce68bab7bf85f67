package state

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kubetest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A server holds the record of the cluster team/demo.
type server struct {
	*kubetest.Server
	t *testing.T
}

func onServer(t *testing.T, name string, test func(server)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			const anything = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
			inMemory, err := kubetest.New(anything, kinds.Secret.WithVersion("v1"), kinds.Cluster.WithVersion("v1beta2"))
			s := server{inMemory, t}
			s.check(err)
			test(s)
		})
	})
}

func (s server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s server) store(user string) *Store {
	client, err := kube.New(s.t.Context(), s.Config(user), "team", new(message.Notifier))
	s.check(err)
	return &Store{Client: client, Namespace: "team", Cluster: "demo"}
}

// open returns a user's store, and the record that it has loaded.
func (s server) open(user string) (*Store, *Cluster) {
	s.t.Helper()
	store := s.store(user)
	record, err := store.Load(s.t.Context())
	s.check(err)
	return store, record
}

// save writes a small record that names a run.
func (s server) save(store *Store, run string) error {
	return store.Save(s.t.Context(), begun(Cluster{}, run), nil)
}

// saveParts writes one that needs two Secrets.
func (s server) saveParts(store *Store, run string) error {
	return store.Save(s.t.Context(), begun(recordOf(partSize), run), nil)
}

// seed stores a small record of the run first, cut in two. It costs a fraction of one that needs two Secrets.
func (s server) seed() {
	head := begun(Cluster{}, "first").Secrets("team", "demo")[0]
	part, packed, encode := head.Copy(), entry(head, dataKey), base64.StdEncoding.EncodeToString
	part.SetName(head.GetName() + "-part")
	part.Put(encode(packed[1:]), "data", dataKey)
	head.Object["data"] = map[string]any{dataKey: encode(packed[:1]), partsKey: encode([]byte(part.GetName()))}
	for _, secret := range []*manifest.Object{part, head} {
		_, err := s.Store(kubetest.Write{Manager: kube.Manager}, secret)
		s.check(err)
	}
}

// holds returns the run that the record names, or "nothing".
func (s server) holds() string {
	s.t.Helper()
	if _, record := s.open("reader"); record != nil {
		return record.Run
	}
	return "nothing"
}

// before runs a function once, before the user a's request with some number, and reports whether it came to that.
func (s server) before(number int, act func() kubetest.Fault) (reached *bool) {
	reached = new(bool)
	s.Intercept = func(r kubetest.Request) kubetest.Fault {
		if r.User != "a" {
			return kubetest.NoFault
		}
		if number--; number != -1 {
			return kubetest.NoFault
		}
		*reached = true
		return act()
	}
	return reached
}

// TestTwoWriters lets b, which has read the same record, save before each of a's requests in turn.
func TestTwoWriters(t *testing.T) {
	t.Parallel()
	remove := func(s server, store *Store, _ string) error { return store.Delete(s.t.Context()) }
	for _, c := range []struct {
		name   string
		exists bool
		a, b   func(server, *Store, string) error
		result string
	}{
		{"create", false, server.save, server.save, "a"},
		{"update in parts", true, server.saveParts, server.save, "a"},
		{"update against parts", true, server.save, server.saveParts, "a"},
		{"delete", true, remove, server.save, "nothing"},
	} {
		for number, reached := 0, new(true); *reached; number++ {
			reached = new(false)
			onServer(t, fmt.Sprint(c.name, number), func(s server) {
				if c.exists {
					s.seed()
				}
				a, _ := s.open("a")
				b, _ := s.open("b")
				errB := ErrOvertaken
				reached = s.before(number, func() kubetest.Fault { errB = c.b(s, b, "b"); return kubetest.NoFault })
				errA := c.a(s, a, "a")
				want, lost := c.result, errB
				if errA != nil {
					want, lost = "b", errA
				}
				isTold := errors.Is(lost, ErrOvertaken) || errors.Is(lost, kube.ErrChanged)
				if got := s.holds(); got != want || !isTold || (errA == nil) == (errB == nil) {
					s.t.Errorf("the record is of %s; a got %v, and b %v", got, errA, errB)
				}
			})
		}
	}
}

// TestSaveIsCutShort breaks each request in turn. The record must stay whole, and the next run must leave no stray part.
func TestSaveIsCutShort(t *testing.T) {
	t.Parallel()
	for _, fault := range []kubetest.Fault{kubetest.Forbids, kubetest.LosesAnswer} {
		for number, reached := 0, new(true); *reached; number++ {
			reached = new(false)
			onServer(t, fmt.Sprint(fault, "/", number), func(s server) {
				s.seed()
				a, _ := s.open("a")
				reached = s.before(number, func() kubetest.Fault { return fault })
				err := s.saveParts(a, "a")
				next, record := s.open("b")
				if record.Run != "a" && (err == nil || record.Run != "first") {
					s.t.Errorf("the record is of %s after %v", record.Run, err)
				}
				if s.check(s.save(next, "b")); len(s.All()) != 1 {
					s.t.Errorf("the server has %v", s.All())
				}
			})
		}
	}
}

func TestStore(t *testing.T) {
	onServer(t, "a reader that is overtaken finds no damage", func(s server) {
		s.seed()
		writer, _ := s.open("b")
		s.before(1, func() kubetest.Fault { s.check(s.save(writer, "b")); return kubetest.NoFault })
		if _, err := s.store("a").Load(s.t.Context()); !errors.Is(err, ErrOvertaken) {
			s.t.Errorf("got %v", err)
		}
	})
	onServer(t, "someone's label is no other run, and stays", func(s server) {
		a := s.store("a")
		s.check(s.save(a, "first"))
		head := s.All()[0]
		head.Put("yes", "metadata", "labels", "backup")
		_, err := s.Store(kubetest.Write{Manager: "backup", Verb: kubetest.Update}, head)
		s.check(errors.Join(err, s.save(a, "a")))
		if labels := s.All()[0].GetLabels(); labels["backup"] != "yes" || s.holds() != "a" {
			s.t.Errorf("got %v", labels)
		}
	})
	onServer(t, "the same record is not written again", func(s server) {
		s.check(s.save(s.store("first"), "run"))
		a, _ := s.open("a")
		s.Intercept = func(r kubetest.Request) kubetest.Fault {
			if r.Method != http.MethodGet {
				s.t.Errorf("got %v", r)
			}
			return kubetest.NoFault
		}
		s.check(s.save(a, "run"))
	})
	onServer(t, "all parts are deleted with the Cluster, and no save brings them back", func(s server) {
		cluster, err := s.Store(kubetest.Write{Manager: "someone"}, objectOf(kinds.Cluster.Kind, "demo", ""))
		s.check(err)
		a := s.store("a")
		s.check(a.Save(s.t.Context(), recordOf(partSize), cluster))
		s.check(s.Remove("someone", cluster.Key(), metav1.DeleteOptions{}))
		if err := s.save(a, "a"); !errors.Is(err, ErrOvertaken) || len(s.All()) > 0 {
			s.t.Errorf("got %v and %v", err, s.All())
		}
		s.check(errors.Join(a.CheckNotReplaced(s.t.Context()), a.Delete(s.t.Context())))
	})
}

func TestStoreKeepsReleasedRecords(t *testing.T) {
	for _, version := range []string{"record.v1", "record.v2"} {
		onServer(t, version, func(s server) {
			released := storedSecret(s.t, version+"/cluster.yaml")
			want, err := decodeAll([]*manifest.Object{released})
			s.check(err)
			secret := objectOf(kinds.Secret.Kind, SecretName("demo"), "")
			secret.Object["data"] = released.Object["data"]
			_, err = s.Store(kubetest.Write{Manager: kube.Manager}, secret)
			s.check(err)
			a, record := s.open("a")
			b, _ := s.open("b")
			record.Run, want.Run = "a", "a"
			s.check(a.Save(s.t.Context(), *record, nil))
			if _, got := s.open("reader"); !reflect.DeepEqual(*got, want) || s.All()[0].Text("data", v1Key) != "" {
				s.t.Errorf("got %+v, want %+v", got, want)
			}
			if err := s.save(b, "b"); !errors.Is(err, ErrOvertaken) {
				s.t.Errorf("a second writer got %v", err)
			}
		})
	}
}

func begun(record Cluster, run string) Cluster {
	record, _ = record.Begin(run, record.Numbered(new(Revision)), nil) // it has no history that could be damaged
	return record
}
