package main

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// own holds the values for the releases' templates, and plans for the stacks whose releases have none.
//
//go:embed values plans
var own embed.FS

// A builder fills the folder root, and keeps what is no part of a corpus in scratch. Both paths are absolute.
type builder struct {
	root, scratch string
	lcm           string
	releases      []release
}

// build makes a corpus beside target and renames it when it is whole, so that no failure leaves a part of one there.
func build(ctx context.Context, list, lcm, target string) error {
	releases, err := readReleases(list)
	if err != nil {
		return err
	}
	target, err = filepath.Abs(target)
	if err != nil {
		return err
	}
	// The folder may hold what cannot be built again.
	_, err = os.Lstat(target)
	if err == nil {
		return fmt.Errorf("%s exists; remove it first", target)
	}
	for _, tool := range []string{lcm, "clusterctl", "kubectl", "kube-apiserver", "etcd"} {
		_, err := exec.LookPath(tool)
		if err != nil {
			return fmt.Errorf("%w; `make corpus` provides it", err)
		}
	}
	scratch, err := os.MkdirTemp(filepath.Dir(target), filepath.Base(target)+".partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := &builder{root: filepath.Join(scratch, "corpus"), scratch: scratch, lcm: lcm, releases: releases}
	err = b.fill(ctx)
	if err != nil {
		return err
	}
	return os.Rename(b.root, target)
}

func (b *builder) fill(ctx context.Context) error {
	err := os.CopyFS(b.root, own)
	if err != nil {
		return err
	}
	err = b.download(ctx)
	if err != nil {
		return err
	}
	var all []row
	for _, r := range b.releases {
		rows, err := b.render(ctx, r)
		if err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		if len(rows) == 0 {
			continue
		}
		err = b.judge(ctx, r, rows)
		if err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		log.Printf("%s: %d templates", r, len(rows))
		all = append(all, rows...)
	}
	// The tests know a corpus by this file, so it comes last.
	return writeTable(filepath.Join(b.root, "expected.tsv"), all)
}

func (b *builder) providerDir(r release) string {
	return filepath.Join(b.root, cmp.Or(r.Folder, "providers"), r.Name, r.Version)
}

func (b *builder) expectedFile(r release, plan string) string {
	return filepath.Join(b.root, "expected", r.Name, r.Version, plan+".yaml")
}
