package move

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kubetest"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

var apiVersions = map[string]string{
	"Namespace": "v1", "Secret": "v1", "ConfigMap": "v1", "ServiceAccount": "v1", "CustomResourceDefinition": "apiextensions.k8s.io/v1",
	"Cluster": "cluster.x-k8s.io/v1beta2", "Machine": "cluster.x-k8s.io/v1beta2", "Site": "acme.example/v1", "Identity": "acme.example/v1",
}

// A server is a management cluster in memory.
type server struct {
	*kubetest.Server
	t *testing.T
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newServer(t *testing.T, id int) server {
	var served []schema.GroupVersionKind
	for kind, version := range apiVersions {
		served = append(served, schema.FromAPIVersionAndKind(version, kind))
	}
	inner, err := kubetest.New("{type: object, x-kubernetes-preserve-unknown-fields: true}", served...)
	check(t, err)
	s := server{inner, t}
	// Its UIDs count up, and the system's namespace must have one of its own.
	for i := range id {
		s.put("installer", "Namespace", "", fmt.Sprint("unused-", i), "")
	}
	s.put("installer", "Namespace", "", "kube-system", "")
	for _, kind := range []string{"Cluster", "Machine", "Site", "Identity"} {
		group, version, _ := strings.Cut(apiVersions[kind], "/")
		s.put("installer", "CustomResourceDefinition", "", kind, fmt.Sprintf("metadata: {labels: {clusterctl.cluster.x-k8s.io: ''}}, "+
			"spec: {group: %s, names: {kind: %s}, versions: [{name: %s, storage: true}]}", group, kind, version))
	}
	return s
}

func (s server) put(manager, kind, namespace, name, fields string, owners ...*manifest.Object) *manifest.Object {
	s.t.Helper()
	objects, err := manifest.Parse(name, fmt.Appendf(nil, "{apiVersion: %s, kind: %s, %s}", apiVersions[kind], kind, fields), nil)
	check(s.t, err)
	object := objects[0]
	object.SetNamespace(namespace)
	object.SetName(name)
	for _, owner := range owners {
		object.SetOwnerReferences(append(object.GetOwnerReferences(), owner.AsOwner()))
	}
	stored, err := s.Store(kubetest.Write{Manager: manager, Verb: kubetest.Apply}, object)
	check(s.t, err)
	return stored
}

func (s server) client(user string) *kube.Client {
	client, err := kube.New(s.t.Context(), s.Config(user), "default", new(message.Notifier))
	check(s.t, err)
	return client
}

const running = "status: {conditions: [{type: ControlPlaneInitialized, status: 'True'}]}"

// furnish makes a cluster with parts, a record, and two objects that lcm applied and that nothing owns.
func (s server) furnish() server {
	cluster := s.put(kube.Manager, "Cluster", "ns", "demo", "metadata: {finalizers: [core]}, "+
		"spec: {paused: false, infrastructureRef: {apiGroup: acme.example, kind: Site, name: demo}}, "+running)
	applied := []*manifest.Object{
		cluster, s.put(kube.Manager, "Site", "ns", "demo", "metadata: {finalizers: [acme]}, spec: {region: a}", cluster),
		s.put(kube.Manager, "Secret", "ns", "login", "data: {a: YQ==}"), s.put(kube.Manager, "ServiceAccount", "ns", "agent", "a: b"),
	}
	s.put("core", "Machine", "ns", "m", "metadata: {finalizers: [core]}, spec: {clusterName: demo}, status: {nodeRef: {name: m}}", cluster)
	s.put("someone", "ConfigMap", "ns", "unrelated", "data: {a: b}")
	record := state.Cluster{Applied: &state.Revision{}}
	for _, object := range applied {
		record.Inventory = append(record.Inventory, state.EntryOf(object))
	}
	check(s.t, (&state.Store{Client: s.client("lcm"), Namespace: "ns", Cluster: "demo"}).Save(s.t.Context(), record, cluster))
	return s
}

const (
	moved = "Cluster/demo Machine/m Secret/demo-lcm Secret/login ServiceAccount/agent Site/demo"
	whole = "Cluster/demo ConfigMap/unrelated Machine/m Secret/demo-lcm Secret/login ServiceAccount/agent Site/demo"
)

func (s server) find(name string) *manifest.Object {
	all := s.All()
	if i := slices.IndexFunc(all, func(object *manifest.Object) bool { return object.String() == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// wantRunning wants exactly some objects in the namespaces ns and kube-system, and the cluster among them as it was made.
func (s server) wantRunning(want string) {
	s.t.Helper()
	var names []string
	for _, object := range s.All() {
		if object.GetNamespace() == "ns" || object.GetNamespace() == "kube-system" {
			names = append(names, object.String())
		}
	}
	if got := strings.Join(names, " "); got != want {
		s.t.Fatalf("there are %q, want %q", got, want)
	}
	cluster := s.find("Cluster/demo")
	if cluster == nil {
		return
	}
	if (manifest.Path{"spec", "paused"}).In(cluster.Object) != false || len(cluster.GetAnnotations()) > 0 {
		s.t.Errorf("the Cluster is %v", cluster.Object)
	}
	if machine := s.find("Machine/m"); !machine.HasOwner(cluster) || kube.Owned(machine) || !kube.Owned(s.find("Secret/login")) {
		s.t.Errorf("owners or field managers have changed: %v", machine.Object)
	}
}

// watch fails the test if both servers manage the cluster at once, or one that manages it loses a part.
func watch(t *testing.T, servers ...server) {
	manages := make([]bool, len(servers))
	for i, s := range servers {
		manages[i] = s.find("Cluster/demo") != nil
		s.Observe = func(_ string, old, object *manifest.Object, all manifest.Index) {
			if manages[i] && old != nil && (object == nil || object.IsDeleting()) && old.GetNamespace() == "ns" {
				t.Errorf("%s is deleted under running controllers", old)
			}
			manages[i] = false
			for _, live := range all {
				manages[i] = manages[i] || live.GetKind() == "Cluster" && !contract.IsPaused(live)
			}
			if !slices.Contains(manages, false) && len(manages) > 1 {
				t.Error("the cluster has two managers")
			}
		}
	}
}

// failAt gives the user "first" a fault at a write, counted over all servers. With isKilled, every later request of theirs fails.
func failAt(write int, fault kubetest.Fault, isKilled bool, servers ...server) (wasReached *bool) {
	writes, wasReached := 0, new(false)
	for _, s := range servers {
		s.Intercept = func(r kubetest.Request) kubetest.Fault {
			switch {
			case r.User != "first":
			case *wasReached && isKilled:
				return kubetest.Forbids
			case r.IsWrite():
				if writes++; writes == write {
					*wasReached = true
					return fault
				}
			}
			return kubetest.NoFault
		}
	}
	return wasReached
}

// eachWrite runs a test with a fault at the first write, at the second, and so on until one has met none.
func eachWrite(t *testing.T, test func(t *testing.T, write int) (wasReached bool)) {
	t.Parallel()
	write := 1
	for isMore := true; isMore && !t.Failed(); write++ {
		synctest.Test(t, func(t *testing.T) { isMore = test(t, write) })
	}
	if write < 10 && !t.Failed() {
		t.Errorf("there were only %d writes", write)
	}
}

func TestMoveIsFinishedAfterAFault(t *testing.T) {
	for name, row := range map[string]struct {
		fault    kubetest.Fault
		isKilled bool
	}{"killed": {kubetest.LosesAnswer, true}, "lost answer": {kubetest.LosesAnswer, false}, "refused": {kubetest.Forbids, false}} {
		t.Run(name, func(t *testing.T) {
			eachWrite(t, func(t *testing.T, write int) bool {
				from, to := newServer(t, 0).furnish(), newServer(t, 1)
				watch(t, from, to)
				wasReached := failAt(write, row.fault, row.isKilled, from, to)
				_, err := Move{From: from.client("first"), To: to.client("first"), Namespace: "ns"}.Run(t.Context())
				if err != nil && strings.Contains(err.Error(), "nothing was moved") && !row.isKilled {
					from.wantRunning(whole)
				}
				if err != nil && (to.find("Secret/lcm-move") != nil || from.find("Cluster/demo") != nil) {
					_, err = Move{From: from.client("second"), To: to.client("second"), Namespace: "ns"}.Run(t.Context())
					check(t, err)
				}
				from.wantRunning("ConfigMap/unrelated")
				to.wantRunning(moved)
				return *wasReached
			})
		})
	}
}

func TestMoveIsRefused(t *testing.T) {
	for reason, prepare := range map[string]func(from, to server){
		"already has a cluster demo": func(_, to server) { to.put("someone", "Cluster", "ns", "demo", "") },
		"Secret/login in namespace ns with other content": func(_, to server) {
			to.put("someone", "Secret", "ns", "login", "data: {a: Yg==}")
		},
		"is paused": func(from, _ server) { from.put("someone", "Cluster", "ns", "demo", "spec: {paused: true}") },
		"Machine/new in namespace ns has no node yet": func(from, _ server) {
			from.put("core", "Machine", "ns", "new", "spec: {clusterName: demo}", from.find("Cluster/demo"))
		},
		"Site/demo of cluster demo would be left behind": func(from, _ server) {
			from.put("installer", "CustomResourceDefinition", "", "Site", "a: b")
		},
	} {
		t.Run(reason, func(t *testing.T) {
			from, to := newServer(t, 0).furnish(), newServer(t, 1)
			prepare(from, to)
			from.Observe = func(_ string, _, object *manifest.Object, _ manifest.Index) { t.Errorf("%v is written", object) }
			to.Observe = from.Observe
			_, err := Move{From: from.client("lcm"), To: to.client("lcm"), Namespace: "ns"}.Run(t.Context())
			if err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSourceKeepsWhatOthersUse(t *testing.T) {
	from, to := newServer(t, 0).furnish(), newServer(t, 1)
	from.put("someone", "Cluster", "far", "other", "spec: {infrastructureRef: {apiGroup: acme.example, kind: Site, name: other}}")
	from.put("someone", "Site", "far", "other", "spec: {secretRef: {name: login, namespace: ns}}")
	_, err := Move{From: from.client("lcm"), To: to.client("lcm"), Namespace: "ns"}.Run(t.Context())
	check(t, err)
	from.wantRunning("ConfigMap/unrelated Secret/login")
	to.wantRunning(moved)
}

func TestMoveTakesWhatOthersMadeForTheCluster(t *testing.T) {
	from, to := newServer(t, 0).furnish(), newServer(t, 1)
	store := from.put("someone", "ConfigMap", "ns", "unrelated", "data: {a: b}")
	from.put("someone", "Secret", "ns", "demo-ca", "metadata: {labels: {"+contract.ClusterNameLabel+": demo}}", store)
	from.put("someone", "Site", "ns", "demo", "spec: {identityRef: {kind: Identity, name: mine}}")
	from.put("someone", "Identity", "ns", "mine", "spec: {secretName: word}")
	from.put("someone", "Secret", "ns", "word", "data: {a: YQ==}")
	_, err := Move{From: from.client("lcm"), To: to.client("lcm"), Namespace: "ns"}.Run(t.Context())
	check(t, err)
	from.wantRunning("ConfigMap/unrelated Identity/mine Secret/demo-ca Secret/word")
	to.wantRunning("Cluster/demo Identity/mine Machine/m Secret/demo-ca Secret/demo-lcm Secret/login Secret/word " +
		"ServiceAccount/agent Site/demo")
}

func TestResumedCopyIsNotDiscarded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backup, to := backUp(newServer(t, 0).furnish()), newServer(t, 1)
		to.Intercept = func(r kubetest.Request) kubetest.Fault {
			return map[bool]kubetest.Fault{true: kubetest.Forbids}[r.IsWrite() && r.Key.Kind == "Site"]
		}
		restore := Restore{Backup: backup, To: to.client("lcm"), Prepare: noProviders}
		_, _ = restore.Run(t.Context()) // it fails at the Site
		to.put("someone", "Cluster", "ns", "demo", "spec: {paused: false}")
		watch(t, to)
		if _, err := restore.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "someone has resumed cluster demo") {
			t.Errorf("got %v", err)
		}
	})
}

func TestSourceStaysPausedBesideAResumedCopy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, to := newServer(t, 0).furnish(), newServer(t, 1)
		watch(t, from, to)
		to.Intercept = func(r kubetest.Request) kubetest.Fault {
			if !r.IsWrite() || r.Key.Kind != "Site" {
				return kubetest.NoFault
			}
			to.put("someone", "Cluster", "ns", "demo", "spec: {paused: false}")
			return kubetest.Forbids
		}
		_, err := Move{From: from.client("lcm"), To: to.client("lcm"), Namespace: "ns"}.Run(t.Context())
		if !errors.Is(err, errResumed) || !contract.IsPaused(from.find("Cluster/demo")) {
			t.Errorf("got %v", err)
		}
	})
}

func TestBackupReplacesOnlyItsOwn(t *testing.T) {
	own, other := backUp(newServer(t, 0).furnish()), backUp(newServer(t, 1))
	for content, mayReplace := range map[string]bool{"": true, string(own.Encode()): true, string(other.Encode()): false, "text": false} {
		if err := own.CheckReplaces("file", []byte(content)); (err == nil) != mayReplace {
			t.Errorf("%.20q: got %v", content, err)
		}
	}
}

func backUp(from server) *Backup {
	source, err := management.Read(from.t.Context(), from.client("lcm"))
	check(from.t, err)
	from.Observe = func(_ string, _, object *manifest.Object, _ manifest.Index) {
		from.t.Errorf("a backup writes %v", object)
	}
	backup, err := TakeBackup(from.t.Context(), source, "")
	check(from.t, err)
	backup, err = DecodeBackup("file", bytes.NewReader(backup.Encode()))
	check(from.t, err)
	from.Observe = nil
	return backup
}

func noProviders(context.Context) error { return nil }

func TestRestoreIsFinishedAfterAKill(t *testing.T) {
	eachWrite(t, func(t *testing.T, write int) bool {
		backup, to := backUp(newServer(t, 0).furnish()), newServer(t, 1)
		watch(t, to)
		wasReached := failAt(write, kubetest.LosesAnswer, true, to)
		_, err := Restore{Backup: backup, To: to.client("first"), Prepare: noProviders}.Run(t.Context())
		if err != nil && (to.find("Secret/lcm-move") != nil || to.find("Cluster/demo") == nil) {
			_, err = Restore{Backup: backup, To: to.client("second"), Prepare: noProviders}.Run(t.Context())
			check(t, err)
		}
		to.wantRunning(moved)
		return *wasReached
	})
}

func TestRestoreMakesNoSecondManager(t *testing.T) {
	origin, from, to := newServer(t, 2).furnish(), newServer(t, 0), newServer(t, 1)
	others := []*kube.Client{origin.client("lcm"), from.client("lcm")}
	restore := Restore{Backup: backUp(origin), To: to.client("lcm"), Others: others, Prepare: noProviders}
	if _, err := restore.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "still manages cluster demo") {
		t.Fatalf("got %v", err)
	}
	_, err := Move{From: origin.client("lcm"), To: from.client("lcm"), Namespace: "ns"}.Run(t.Context())
	check(t, err)
	if _, err := restore.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "still manages cluster demo") {
		t.Fatalf("got %v", err)
	}
	to.wantRunning("")
	from.put("someone", "Cluster", "ns", "demo", "spec: {paused: true}")
	_, err = restore.Run(t.Context())
	check(t, err)
	to.wantRunning(moved)
}

// TestStoredBackupOpens restores a file of version 1, which is never rewritten.
func TestStoredBackupOpens(t *testing.T) {
	const name = "../../../../test/compat/testdata/backup.v1.gz"
	file, err := os.ReadFile(name)
	check(t, err)
	backup, err := DecodeBackup(name, bytes.NewReader(file))
	check(t, err)
	to := newServer(t, 1)
	_, err = Restore{Backup: backup, To: to.client("lcm"), Prepare: noProviders}.Run(t.Context())
	check(t, err)
	to.wantRunning(moved)
	if setup := backup.Setup; setup.Providers[0].Version != "v1.0.0" || setup.Record.Values["ZONE"].Text != "a" {
		t.Errorf("the setup is %+v", setup)
	}
}

func TestDecodeBackup(t *testing.T) {
	good := (&Backup{Kind: backupKind, Version: 1, Setup: management.Setup{Record: state.NewRecord()}}).Encode()
	for want, file := range map[string][]byte{
		"is not a backup": []byte("kind: Config"), "is damaged": good[:len(good)-6],
		"use a newer lcm": (&Backup{Kind: backupKind, Version: 2}).Encode(),
	} {
		if _, err := DecodeBackup("file", bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
}
