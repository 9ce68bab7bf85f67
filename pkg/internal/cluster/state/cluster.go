package state

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A record is JSON, compressed and cut into parts that fit a Secret. The Secret NAME-lcm holds the first and names the rest.
const (
	dataKey = "record.v3.json.gz"
	// v2Key is that of version 2, which lacks the history and the revisions' notes.
	v2Key    = "record.v2.json.gz"
	partsKey = "parts"
	partSize = 768 << 10
	// MaxSize is the limit on the JSON of one revision. A record holds up to three while a change is unfinished,
	// and as much again of history.
	MaxSize = 24 << 20
)

// The labels of a record's Secrets.
const (
	// ClusterLabel holds the cluster's name.
	ClusterLabel = "lcm.cluster.x-k8s.io/record"
	// UnfinishedLabel says whether there is a pending revision, so that a list need not read every record.
	UnfinishedLabel = "lcm.cluster.x-k8s.io/unfinished"
)

// A Cluster is the record of a workload cluster.
type Cluster struct {
	// Applied is nil until the cluster's creation has finished, and Pending is the revision of an unfinished change.
	Applied *Revision `json:"applied,omitempty"`
	Pending *Revision `json:"pending,omitempty"`
	// Attempted is what the pending manifest has in common with those of unfinished changes before it, if there were any.
	Attempted []map[string]any `json:"attempted,omitempty"`
	Inventory []Entry          `json:"inventory,omitempty"`
	// Delivered lists the objects that the bundles' add-ons have put into the cluster itself, or were meant to.
	Delivered []Delivered `json:"delivered,omitempty"`
	// Scaled holds the variables that a scale has overtaken, with the numbers that it set.
	Scaled map[string]int `json:"scaled,omitempty"`
	// Run is random, and differs for each run that writes Pending. So even two runs with the same inputs notice each other.
	Run string `json:"run,omitempty"`
	// History holds the earlier revisions. It is packed apart, since a plan reads the records of all other clusters without it.
	History []byte `json:"history,omitempty"`
}

// A Delivered names one object of an add-on.
type Delivered struct {
	Addon string `json:"addon"`
	Entry
}

// Latest returns the revision that the cluster is meant to have.
func (c Cluster) Latest() *Revision {
	if c.Pending != nil {
		return c.Pending
	}
	return c.Applied
}

// Begin returns the record with the pending revision of a run, which Numbered has returned.
func (c Cluster) Begin(run string, next *Revision, inventory []Entry) (_ Cluster, err error) {
	if earlier := c.AttemptedObjects(); earlier != nil && !reflect.DeepEqual(c.Pending.Manifest, next.Manifest) {
		c.Attempted = contents(commonPart(earlier, next.Objects()))
	}
	c.History, err = c.retire(c.Applied, next)
	c.Run, c.Pending, c.Inventory = run, next, inventory
	return c, err
}

// Finish returns the record with an applied revision, which Numbered has returned, and nothing pending.
func (c Cluster) Finish(applied *Revision, inventory []Entry) (Cluster, error) {
	history, err := c.retire(applied)
	return Cluster{Applied: applied, Inventory: inventory, Delivered: c.Delivered, Scaled: c.Scaled, History: history}, err
}

// AttemptedObjects returns what all unfinished changes have in common, or nil.
func (c Cluster) AttemptedObjects() []*manifest.Object {
	if c.Attempted != nil {
		return (&Revision{Manifest: c.Attempted}).Objects()
	}
	return c.Pending.Objects()
}

// SecretName returns the name of a cluster's record.
func SecretName(cluster string) string { return cluster + "-lcm" }

// ErrDamaged says that a record is there and cannot be read.
var ErrDamaged = errors.New("damaged")

// DecodeCluster reads a record of any version from its Secret. part returns another Secret of its namespace, or nil.
func DecodeCluster(secret *manifest.Object, part func(name string) (*manifest.Object, error)) (record Cluster, err error) {
	switch {
	case secret.Text("data", dataKey) != "":
		return decodeParts(secret, dataKey, part)
	case secret.Text("data", v2Key) != "":
		record, err = decodeParts(secret, v2Key, part)
	default:
		record, err = decodeV1(secret)
	}
	if err == nil {
		record.number()
	}
	return record, err
}

func decodeV1(secret *manifest.Object) (Cluster, error) {
	old, err := Decode(secret)
	if err != nil {
		return Cluster{}, damaged(secret, errors.New("it is in no format that this lcm knows"))
	}
	return Cluster{Applied: migrate(old), Pending: migrate(old.Pending)}, nil
}

func decodeParts(secret *manifest.Object, key string, part func(name string) (*manifest.Object, error)) (Cluster, error) {
	packed := entry(secret, key)
	for name := range strings.FieldsSeq(string(entry(secret, partsKey))) {
		next, err := part(name)
		if err != nil {
			return Cluster{}, err
		}
		if next == nil {
			return Cluster{}, damaged(secret, fmt.Errorf("its part %s is missing", name))
		}
		packed = append(packed, entry(next, key)...)
	}
	var record Cluster
	if err := Unpack(bytes.NewReader(packed), 5*MaxSize, &record); err != nil {
		return Cluster{}, damaged(secret, err)
	}
	if record.Latest() == nil {
		return Cluster{}, damaged(secret, errors.New("it holds no revision"))
	}
	return record, nil
}

func damaged(secret *manifest.Object, err error) error {
	err = fmt.Errorf("the record in the Secret %s/%s is %w: %w", secret.GetNamespace(), secret.GetName(), ErrDamaged, err)
	return message.WithHint(err, message.Hint{
		CommandLine: "restore it, or delete it and use `lcm cluster apply --adopt`",
		API:         "restore it, or delete it and use ApplyCluster with Adopt",
	})
}

func migrate(old *Record) *Revision {
	if old == nil {
		return nil
	}
	return &Revision{Values: old.Values, Overlays: old.Overlays}
}

func entry(secret *manifest.Object, name string) []byte {
	data, _ := base64.StdEncoding.DecodeString(secret.Text("data", name)) // the server stores only base64
	return data
}

// Secrets returns the record as objects, the one with its own name last.
func (c Cluster) Secrets(namespace, cluster string) []*manifest.Object {
	var secrets []*manifest.Object
	var names []string
	for part := range slices.Chunk(Pack(&c), partSize) {
		secret := manifest.New(map[string]any{"apiVersion": "v1", "kind": kinds.Secret.Kind})
		secret.SetNamespace(namespace)
		// No two writes share a part, so one that is cut short or overtaken leaves the other's record whole.
		secret.SetName(SecretName(cluster) + "-" + strings.ToLower(rand.Text()[:12]))
		secret.SetLabels(map[string]string{ClusterLabel: cluster})
		secret.Put(base64.StdEncoding.EncodeToString(part), "data", dataKey)
		secrets, names = append(secrets, secret), append(names, secret.GetName())
	}
	head := secrets[0]
	head.SetName(SecretName(cluster))
	head.Put(strconv.FormatBool(c.Pending != nil), "metadata", "labels", UnfinishedLabel)
	if len(names) > 1 {
		head.Put(base64.StdEncoding.EncodeToString([]byte(strings.Join(names[1:], "\n"))), "data", partsKey)
	}
	return append(secrets[1:], head)
}
