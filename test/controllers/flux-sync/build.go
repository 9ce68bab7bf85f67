package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// build returns the objects of a folder. Like Flux it runs kustomize first, which therefore sees the encrypted files.
func build(ctx context.Context, folder string) ([]*unstructured.Unstructured, error) {
	manifest, err := run(ctx, nil, "kubectl", "kustomize", folder)
	if err != nil {
		return nil, err
	}
	objects, err := ssautils.ReadObjects(bytes.NewReader(manifest))
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if err := decrypt(ctx, object); err != nil {
			return nil, fmt.Errorf("%s: %w", ssautils.FmtUnstructured(object), err)
		}
	}
	return objects, nil
}

// decrypt replaces an encrypted object with its plain text. Like Flux it ignores the MAC, which covers a whole file in its
// original order, and so cannot match one object of kustomize's output.
func decrypt(ctx context.Context, object *unstructured.Unstructured) error {
	_, isEncrypted, err := unstructured.NestedString(object.Object, "sops", "mac")
	if err != nil || !isEncrypted {
		return err
	}
	encrypted, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	plain, err := run(ctx, encrypted, "sops", "decrypt", "--ignore-mac", "--filename-override", "object.json")
	if err != nil {
		return err
	}
	return object.UnmarshalJSON(plain)
}

func run(ctx context.Context, input []byte, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	return output, nil
}
