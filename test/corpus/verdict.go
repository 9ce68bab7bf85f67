package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// judge fills in the verdicts of a release's rows. Each release gets a server of its own, since the
// versions of a provider define the same CRDs differently.
func (b *builder) judge(ctx context.Context, r release, rows []row) (err error) {
	server, err := b.newAPIServer(r)
	if err != nil {
		return err
	}
	// A start that fails on a CRD leaves the servers running too.
	defer func() { err = errors.Join(err, server.Stop()) }()
	_, err = server.Start()
	if err != nil {
		return fmt.Errorf("starting the API server: %w", err)
	}
	// A new home keeps kubectl from the caller's clusters, and from what it cached of the last server.
	home, err := os.MkdirTemp(b.scratch, "home-")
	if err != nil {
		return err
	}
	err = writeFile(filepath.Join(home, ".kube", "config"), server.KubeConfig)
	if err != nil {
		return err
	}
	for i := range rows {
		rows[i].verdict, rows[i].reason, err = dryRun(ctx, home, b.expectedFile(r, rows[i].plan))
		if err != nil {
			return fmt.Errorf("%s: %w", rows[i].plan, err)
		}
	}
	return nil
}

// dryRun returns the server's answer to a strict creation of a file's objects.
func dryRun(ctx context.Context, home, file string) (verdict, reason string, err error) {
	complaints, err := kubectl(ctx, home, "create", "--dry-run=server", "--validate=strict", "-f", file)
	if err == nil {
		return "accepts", "", nil
	}
	// kubectl fails alike when it gets no answer, and that is no verdict.
	trouble, err := kubectl(ctx, home, "get", "--raw", "/readyz")
	if err != nil {
		return "", "", fmt.Errorf("the API server is not ready: %w\n%s", err, trouble)
	}
	return "rejects", firstError(complaints, file), nil
}

// kubectl returns what the program wrote to stderr.
func kubectl(ctx context.Context, home string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "kubectl", args...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + home}, &stderr
	err := cmd.Run()
	return stderr.String(), err
}

// firstError returns kubectl's first line that is no warning, without the file's path, which differs in each run.
func firstError(complaints, file string) string {
	for line := range strings.Lines(complaints) {
		if !strings.HasPrefix(line, "Warning: ") {
			return strings.TrimSpace(strings.Replace(line, fmt.Sprintf("error when creating %q: ", file), "", 1))
		}
	}
	return ""
}
