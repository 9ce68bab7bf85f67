// Flux-sync applies and prunes a folder once, as Flux's kustomize-controller does for a Kustomization with
// `prune: true` and `decryption: {provider: sops}`. Flux's own library writes to the server. It needs kubectl and sops.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/object"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	fluxGroup     = "kustomize.toolkit.fluxcd.io"
	fluxNamespace = "flux-system"
)

func main() {
	name := flag.String("name", "", "the `NAME` of the Kustomization, for the owner labels")
	inventory := flag.String("inventory", "", "the `FILE` that lists what earlier runs applied")
	flag.Parse()
	log.SetFlags(0)
	if *name == "" || *inventory == "" || flag.NArg() != 1 {
		log.Fatal("usage: flux-sync -name NAME -inventory FILE FOLDER")
	}
	ctrllog.SetLogger(klog.Background())
	if err := reconcile(context.Background(), *name, *inventory, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

// reconcile prints a line for each object. A failed run keeps the old inventory, so the next one still prunes.
func reconcile(ctx context.Context, name, inventory, folder string) error {
	previous, err := readInventory(inventory)
	if err != nil {
		return err
	}
	objects, err := build(ctx, folder)
	if err != nil {
		return err
	}
	if err := normalize.UnstructuredList(objects); err != nil {
		return err
	}
	manager, err := newManager()
	if err != nil {
		return err
	}
	manager.SetOwnerLabels(objects, name, fluxNamespace)
	applied, err := manager.ApplyAllStaged(ctx, objects, ssa.DefaultApplyOptions())
	if err != nil {
		return err
	}
	fmt.Println(applied)

	stale := object.UnstructuredSet{}
	for _, old := range previous {
		if !applied.ToObjMetadataSet().Contains(object.UnstructuredToObjMetadata(old)) {
			stale = append(stale, old)
		}
	}
	deleted, err := manager.DeleteAll(ctx, stale, ssa.DeleteOptions{
		PropagationPolicy: metav1.DeletePropagationBackground,
		Inclusions:        manager.GetOwnerLabels(name, fluxNamespace),
		Exclusions:        map[string]string{fluxGroup + "/prune": "disabled"},
	})
	if err != nil {
		return err
	}
	fmt.Println(deleted)
	return writeInventory(inventory, objects)
}

func newManager() (*ssa.ResourceManager, error) {
	connection, err := config.GetConfig()
	if err != nil {
		return nil, err
	}
	c, err := client.New(connection, client.Options{})
	if err != nil {
		return nil, err
	}
	poller := polling.NewStatusPoller(c, c.RESTMapper(), polling.Options{})
	return ssa.NewResourceManager(c, poller, ssa.Owner{Field: "kustomize-controller", Group: fluxGroup}), nil
}

func readInventory(file string) ([]*unstructured.Unstructured, error) {
	content, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return ssautils.ReadObjects(content)
}

// writeInventory records only the identity of each object, so no Secret's data reaches the disk.
func writeInventory(file string, objects []*unstructured.Unstructured) error {
	var lines []byte
	for _, o := range objects {
		line, err := json.Marshal(map[string]any{
			"apiVersion": o.GetAPIVersion(), "kind": o.GetKind(),
			"metadata": map[string]string{"namespace": o.GetNamespace(), "name": o.GetName()},
		})
		if err != nil {
			return err
		}
		lines = fmt.Appendf(lines, "%s\n", line)
	}
	return os.WriteFile(file, lines, 0o600)
}
