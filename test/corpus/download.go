package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// download fills providers/. A release that holds several providers is pulled once.
func (b *builder) download(ctx context.Context) error {
	pulled := map[string]string{}
	for _, r := range b.releases {
		if pulled[r.URL] == "" {
			log.Printf("pulling %s", r.URL)
			pulled[r.URL] = filepath.Join(b.scratch, fmt.Sprint("release-", len(pulled)))
			// lcm keeps the caller's environment, for their mirrors, proxy and token.
			output, err := exec.CommandContext(ctx, b.lcm, "bundle", "pull", r.URL, pulled[r.URL]).CombinedOutput()
			if err != nil {
				return fmt.Errorf("%s: lcm: %w\n%s", r, err, output)
			}
		}
		for _, pattern := range r.Files {
			err := copyMatching(pulled[r.URL], b.providerDir(r), pattern)
			if err != nil {
				return fmt.Errorf("%s: %s: %w", r, r.URL, err)
			}
		}
	}
	return nil
}

func copyMatching(from, to, pattern string) error {
	names, err := matching(from, pattern)
	if err != nil {
		return err
	}
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		err = writeFile(filepath.Join(to, name), data)
		if err != nil {
			return err
		}
	}
	return nil
}
