package folder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// encrypt has the user's sops encrypt Secrets, by the rule for the file that they are for. Plain text goes only through pipes.
func (f *Folder) encrypt(ctx context.Context, relative string, plain []byte) ([]byte, error) {
	encrypted, err := f.sops(ctx, relative, plain, "encrypt", "--encrypted-regex", "^(data|stringData)$")
	if _, hasRun := errors.AsType[*exec.ExitError](err); hasRun {
		// sops refuses that flag beside a rule that chooses the fields in another way.
		encrypted, err = f.sops(ctx, relative, plain, "encrypt")
	}
	if err != nil {
		return nil, err
	}
	return encrypted, checkEncrypted(plain, encrypted)
}

// checkEncrypted refuses a result that shows a value, or that kustomize and Flux could not read.
func checkEncrypted(plain, encrypted []byte) error {
	secrets, err := manifest.Parse("the Secrets", plain, nil)
	results, resultErr := manifest.Parse("the output of sops", encrypted, nil)
	if err := errors.Join(err, resultErr); err != nil {
		return err
	}
	index := manifest.NewIndex(results)
	for _, original := range secrets {
		result := index[original.Key()]
		if result == nil || !reflect.DeepEqual(result.Object["metadata"], original.Object["metadata"]) {
			return errors.New("the rule in .sops.yaml also encrypts apiVersion, kind or metadata, which Flux must read; " +
				"give it encrypted_regex: ^(data|stringData)$")
		}
		for _, field := range []string{"data", "stringData"} {
			entries, _ := result.Object[field].(map[string]any)
			for name, value := range entries {
				if text := fmt.Sprint(value); value != nil && text != "" && !strings.HasPrefix(text, "ENC[") {
					return fmt.Errorf("the rule in .sops.yaml leaves %s of %s in plain text; "+
						"give it encrypted_regex: ^(data|stringData)$", name, original)
				}
			}
		}
	}
	return nil
}

func (f *Folder) decrypt(ctx context.Context, relative string, encrypted []byte) ([]*manifest.Object, error) {
	plain, err := f.sops(ctx, relative, encrypted, "decrypt")
	if err != nil {
		return nil, err
	}
	return manifest.Parse(f.path(relative), plain, nil)
}

func (f *Folder) sops(ctx context.Context, relative string, input []byte, args ...string) ([]byte, error) {
	file, err := filepath.Abs(f.path(relative))
	if err != nil {
		return nil, err
	}
	if config := configFor(file); config != "" && os.Getenv("SOPS_CONFIG") == "" {
		args = append([]string{"--config", config}, args...)
	}
	cmd := exec.CommandContext(ctx, "sops", append(args, "--filename-override", file, "--input-type", "yaml", "--output-type", "yaml")...)
	var said bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &said
	output, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the program sops is not on PATH; install its version 3.10 or later")
	case err != nil:
		return nil, fmt.Errorf("sops fails with %w: %.500s", err, strings.TrimSpace(said.String()))
	}
	return output, nil
}

// configFor returns the nearest .sops.yaml above a file, or "". sops itself looks only above the working folder.
func configFor(file string) string {
	for dir := filepath.Dir(file); ; dir = filepath.Dir(dir) {
		config := filepath.Join(dir, ".sops.yaml")
		if _, err := os.Stat(config); err == nil {
			return config
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
