package apply

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kubetest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// TestNothingIsDestroyedUnshown has two runs compete for one cluster, round after round, while someone edits it by
// hand, neighbours begin to use its objects and requests fail. A witness judges every write. LCM_SEEDS sets the
// number of seeds.
func TestNothingIsDestroyedUnshown(t *testing.T) {
	const defaultSeeds = 30
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("LCM_SEEDS"), strconv.Itoa(defaultSeeds)))
	if err != nil {
		t.Fatal(err)
	}
	var played atomic.Int64
	seen := new(sync.Map)
	t.Cleanup(func() {
		for _, event := range []string{eventDeleted, eventOverwritten, eventReplaced, eventShrunk} {
			if _, isSeen := seen.Load(event); !isSeen && played.Load() >= defaultSeeds {
				t.Errorf("no run has %s, so the witness had nothing to judge", event)
			}
		}
	})
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			inWorld(t, func(w *world) {
				c := &contest{world: w, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), witness: newWitness(w.t, seen)}
				w.Observe = c.witness.observe
				played.Add(1)
				if c.random.IntN(5) > 0 {
					c.settle(c.inputs())
				}
				for round := range 3 {
					c.play(round)
				}
				c.settle(inputs{})
				c.wantNothingLeft()
			})
		})
	}
}

// A contest is one seed's story. Its time is the bubble's, so the seed alone orders the requests.
type contest struct {
	*world
	seed    uint64
	random  *rand.Rand
	witness *witness
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

const withLogin = "Identity/login: spec: {clientSecret: {name: password, namespace: ns}}; Secret/password: data: {text: "

func (c *contest) inputs() inputs {
	return inputs{
		"IMAGE": pick(c.random, "one", "one", "two"), "PLANE": pick(c.random, "ntp: one", "ntp: one", "ntp: two"),
		"WORKERS": pick(c.random, "a", "ab", "b"), count: pick(c.random, "1", "2", "3"),
		"NOTE": pick(c.random, "", "x", "z"), "MORE": pick(c.random, "", withLogin+"YQ==}", withLogin+"Yg==}"),
	}
}

// play runs one round to its end.
func (c *contest) play(round int) {
	var actors []func()
	for _, name := range []string{"first", "second"} {
		actors = append(actors, c.operation(fmt.Sprint(name, "-", round)))
	}
	for range c.random.IntN(4) {
		actors = append(actors, c.meddling())
	}
	c.Intercept = c.faults(pick(c.random, 0, 0, 15, 60))
	var group sync.WaitGroup
	for _, act := range actors {
		delay := time.Duration(c.random.Int64N(int64(2 * time.Second)))
		group.Go(func() {
			time.Sleep(delay)
			act()
		})
	}
	group.Wait()
	c.Intercept = nil
	c.witness.wantRecorded(c.All(), c.record())
}

// faults delays each request, and fails some of a thousand. A run sends several at once, so the outcome of one
// depends only on what it is, and on how often it was sent before.
func (c *contest) faults(perThousand int) func(kubetest.Request) kubetest.Fault {
	var mu sync.Mutex
	sent := map[kubetest.Request]int{}
	return func(r kubetest.Request) kubetest.Fault {
		mu.Lock()
		sent[r]++
		hash := fnv.New64()
		fmt.Fprint(hash, r.User, r.Method, r.Key.Namespace, r.Key, r.DryRun, sent[r])
		mu.Unlock()
		random := rand.New(rand.NewPCG(c.seed, hash.Sum64()))
		limit, chance := 20*time.Millisecond, perThousand/5
		if r.IsWrite() {
			limit, chance = 200*time.Millisecond, perThousand*2
		}
		time.Sleep(time.Duration(random.Int64N(int64(limit))))
		if random.IntN(1000) >= chance {
			return kubetest.NoFault
		}
		return pick(random, kubetest.Fails, kubetest.Forbids, kubetest.LosesAnswer, kubetest.LosesAnswer, kubetest.Hangs)
	}
}

// operation returns one user's command. Any may fail: what matters is what it does before that.
func (c *contest) operation(user string) func() {
	given := call{user: user, file: c.inputs(), allow: pick(c.random, Allow{}, Allow{}, forced)}
	name := pick(c.random, "IMAGE", "PLANE", "NOTE", count)
	one := call{user: user, set: inputs{name: given.file[name]}, allow: given.allow}
	size := Size{Workers: new(c.random.IntN(4))}
	thinking := time.Duration(c.random.Int64N(int64(time.Second)))
	confirm := func(string) bool {
		time.Sleep(thinking)
		return true
	}
	if c.random.IntN(5) == 0 {
		confirm = nil
	}
	planned := pick(c.random,
		func() (*Change, error) { return c.planApply(given) },
		func() (*Change, error) { return c.planApply(given) },
		func() (*Change, error) { return c.planApply(given) },
		func() (*Change, error) { return c.planUpgrade(one) },
		func() (*Change, error) { return c.planScale(user, size) },
	)
	// Some runs are interrupted, as by Ctrl-C.
	patience := pick(c.random, time.Hour, time.Hour, time.Hour, time.Duration(c.random.Int64N(int64(time.Second))))
	if c.random.IntN(12) == 0 {
		return func() { c.t.Log(user, "ends:", c.delete(user, confirm, patience)) }
	}
	return func() { c.t.Log(user, "ends:", c.change(user, planned, confirm, patience)) }
}

func (c *contest) change(user string, planned func() (*Change, error), confirm func(string) bool, patience time.Duration) error {
	shown := shown{asOf: time.Now()}
	change, err := planned()
	if err != nil {
		return err
	}
	if err := change.Consent(c.t.Context(), confirm); err != nil {
		return err
	}
	if change.wasAsked {
		shown.asOf = time.Now()
	}
	shown.Impact, shown.steps = change.Impact, change.Steps
	c.witness.show(user, shown)
	c.t.Log(user, "is shown:", outline(change))
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	return change.Run(ctx, "", time.Now().Add(time.Minute))
}

func (c *contest) delete(user string, confirm func(string) bool, patience time.Duration) error {
	deletion, err := Delete(c.t.Context(), c.client(user), "ns", "demo")
	if err != nil {
		return err
	}
	if err := deletion.Consent(confirm); err != nil {
		return err
	}
	c.witness.show(user, shown{Impact: deletion.Impact, asOf: time.Now(), isDeletion: true})
	c.t.Log(user, "is shown:", deletion.Impact)
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	return deletion.Run(ctx, true, time.Now().Add(time.Minute))
}

// meddling returns something that others do with kubectl. It may come too late, or find its object gone.
func (c *contest) meddling() func() {
	store := func(verb kubetest.Verb, object *manifest.Object) {
		_, _ = c.Store(kubetest.Write{User: someone, Manager: "kubectl", Verb: verb}, object)
	}
	set := func(name string, value any, path ...string) func() {
		return func() {
			if object := c.find(name); object != nil {
				object.Put(value, path...)
				store(kubetest.Update, object)
			}
		}
	}
	create := func(documents ...string) func() {
		return func() {
			for _, object := range parse(documents...) {
				store(kubetest.Create, object)
			}
		}
	}
	return pick(c.random,
		set(controlPlane, "by-hand", "spec", "ntp"),
		set("ConfigMap/note", "by-hand", "data", "text"),
		set("Secret/password", "aGFuZA==", "data", "text"),
		set(pick(c.random, workers, "MachineDeployment/b"), int64(5), "spec", "replicas"),
		create("Secret/password: data: {text: bWluZQ==}"),
		func() {
			_ = c.Remove(someone, parse("ConfigMap/note: ")[0].Key(), metav1.DeleteOptions{})
			create("ConfigMap/note: data: {text: mine}")()
		},
		create("Cluster/elsewhere:other: spec: {infrastructureRef: {apiGroup: acme.example, kind: Site, name: site}}",
			"Site/elsewhere:site: spec: {identityRef: {name: login, namespace: ns}}"),
		create("Cluster/next: metadata: {labels: {a: b}}",
			"ClusterResourceSet/set: spec: {clusterSelector: {matchLabels: {a: b}}, resources: [{kind: ConfigMap, name: note}]}"),
	)
}

// settle wants one undisturbed run to finish whatever the others have left, and to leave nothing to do.
func (c *contest) settle(file inputs) {
	given := call{user: fmt.Sprint("last-", len(file)), file: file, allow: forced}
	c.check(c.change(given.user, func() (*Change, error) { return c.planApply(given) }, yes, time.Hour))
	again, err := c.planApply(call{file: file})
	c.check(err)
	if len(again.Steps)+len(again.Conflicts) > 0 || c.record().Pending != nil {
		c.t.Errorf("then there is still: %s %v", outline(again), again.Conflicts)
	}
	if got := c.record().Applied.Values[values.Namespace].Text; got != "ns" {
		c.t.Errorf("the record has the namespace %q", got)
	}
}

// wantNothingLeft wants all that lcm made, and that the bare manifest lacks, to be deleted unless something needs it.
func (c *contest) wantNothingLeft() {
	if c.witness.wasDeleted {
		return
	}
	all := manifest.NewIndex(c.All())
	needed := usedByGroups(all)
	maps.Copy(needed, usedByNeighbours(all))
	for _, object := range c.All() {
		isInManifest := slices.Contains([]string{"Cluster/demo", "Secret/demo-lcm", controlPlane, workers}, object.String())
		if c.witness.isLcms(object) && !isInManifest && !needed[object.String()] {
			c.t.Errorf("%s is left", object)
		}
	}
}
