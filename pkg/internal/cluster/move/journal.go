package move

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// The Secret in which a target keeps the journal, while a move or a restore is unfinished.
const journalName, journalKey = "lcm-move", "move.v1.json.gz"

// A journal lets a run finish what another began. IsCopied is the point of no return:
//
//	IsCopied  the source                   the target                  the next run
//	false     is whole, and may be paused  has some copies, paused     deletes the copies, and starts again
//	true      is paused, or partly gone    is whole, and may be paused deletes the rest of the source, and resumes the target
type journal struct {
	// Run is random, so that a run notices another that has taken its place.
	Run string `json:"run"`
	// Source is the ID of the management cluster that the clusters come from.
	Source    string `json:"source"`
	Namespace string `json:"namespace,omitempty"`
	IsRestore bool   `json:"restore,omitempty"`
	IsCopied  bool   `json:"copied,omitempty"`
	// Created lists what the target lacked. Deleted lists what the source loses, and Kept what stays there and has an owner.
	Created []state.Entry `json:"created"`
	Deleted []state.Entry `json:"deleted,omitempty"`
	Kept    []state.Entry `json:"kept,omitempty"`

	// secret is as it was last read or written.
	secret *manifest.Object
}

// ID tells a management cluster from all others.
func ID(ctx context.Context, client *kube.Client) (string, error) {
	namespace, err := client.Get(ctx, kube.Any(kinds.Namespace), "", metav1.NamespaceSystem)
	if namespace == nil {
		return "", errors.Join(fmt.Errorf("cannot read the namespace %s of %s", metav1.NamespaceSystem, client.Place()), err)
	}
	return string(namespace.GetUID()), nil
}

// IsArriving reports whether a move to a management cluster is unfinished.
func IsArriving(ctx context.Context, target *kube.Client) (bool, error) {
	j, err := loadJournal(ctx, target)
	return j != nil, err
}

func loadJournal(ctx context.Context, target *kube.Client) (*journal, error) {
	secret, err := target.Get(ctx, kube.Any(kinds.Secret), metav1.NamespaceSystem, journalName)
	if secret == nil {
		return nil, err
	}
	j := &journal{secret: secret}
	packed, _ := base64.StdEncoding.DecodeString(secret.Text("data", journalKey)) // the server stores only base64
	if state.Unpack(bytes.NewReader(packed), maxUnpacked, j) != nil {
		return nil, fmt.Errorf("the Secret %s/%s on %s is not a journal that this lcm can read",
			metav1.NamespaceSystem, journalName, target.Place())
	}
	return j, nil
}

// save fails if another run has written the journal since this one did.
func (j *journal) save(ctx context.Context, target *kube.Client) error {
	body := manifest.New(map[string]any{"apiVersion": "v1", "kind": kinds.Secret.Kind})
	body.SetNamespace(metav1.NamespaceSystem)
	body.SetName(journalName)
	body.Put(base64.StdEncoding.EncodeToString(state.Pack(j)), "data", journalKey)
	secret, err := target.Write(ctx, kube.Write{Seen: j.secret, Body: body}, kube.Real)
	if err == nil {
		j.secret = secret
	}
	return err
}

func (j *journal) close(ctx context.Context, target *kube.Client) error {
	return target.Delete(ctx, j.secret, kube.Real)
}

// discard deletes the copies of a run that did not reach the point of no return.
func (j *journal) discard(ctx context.Context, target *kube.Client) error {
	if err := checkPaused(ctx, target, j.Created); err != nil {
		return err
	}
	if err := forget(ctx, target, j.Created); err != nil {
		return err
	}
	return j.close(ctx, target)
}

// checkSame refuses the journal of another move than the one that a run is for.
func (j *journal) checkSame(wanted journal, target *kube.Client) error {
	if j.Source == wanted.Source && j.Namespace == wanted.Namespace && j.IsRestore == wanted.IsRestore {
		return nil
	}
	return fmt.Errorf("another move or restore to %s is unfinished; first repeat the command that began it", target.Place())
}
