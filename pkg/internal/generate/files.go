package generate

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// manifestFiles replaces each folder among some paths by its YAML and JSON files that are not hidden. It drops kustomizations.
func manifestFiles(paths []string) (files []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
			isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
			switch {
			case hidden && entry.IsDir():
				return fs.SkipDir
			case !hidden && !entry.IsDir() && isManifest:
				files = append(files, filepath.Join(path, name))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return strings.EqualFold(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), "kustomization")
	}), nil
}

// readDocuments parses a file, and returns its name for messages.
func readDocuments(ctx context.Context, file string, stdin io.Reader) (string, []*yaml.Node, error) {
	read := func() ([]byte, error) { return fileset.ReadFile(file) }
	if file == "-" && stdin != nil {
		file, read = "stdin", func() ([]byte, error) { return fileset.ReadAll(file, stdin) }
	}
	data, err := syncx.Await(ctx, read)
	if err != nil {
		return file, nil, err
	}
	roots, err := yamldoc.Read(file, data)
	return file, roots, err
}

// readManifests returns the objects of files and folders. An object that an earlier file has in the same form is left out.
func readManifests(
	ctx context.Context, paths []string, stdin io.Reader,
) (objects []*manifest.Object, findings []validate.Finding, err error) {
	files, err := manifestFiles(paths)
	if err != nil {
		return nil, nil, err
	}
	var budget yamldoc.Budget
	first := map[manifest.Key]*manifest.Object{}
	for _, file := range files {
		file, roots, err := readDocuments(ctx, file, stdin)
		if err == nil {
			err = budget.Spend(file, roots)
		}
		if err != nil {
			return nil, nil, err
		}
		found, err := manifest.FromNodes(file, roots, func(key *yaml.Node) {
			findings = append(findings, validate.Finding{
				Level: validate.Error, Rule: validate.RuleDuplicate, Place: fmt.Sprintf("%s:%d", file, key.Line),
				Message: fmt.Sprintf("duplicate key %q; is a --- missing?", key.Value),
			})
		})
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(found, validate.IsEncrypted) {
			findings = append(findings, validate.Finding{
				Level: validate.Note, Rule: validate.RuleUnchecked, Place: file,
				Message: "the file is encrypted with SOPS, so it was not checked",
			})
		}
		for _, object := range found {
			earlier := first[object.Key()]
			isCopy := earlier != nil && earlier.File != file && reflect.DeepEqual(earlier.Object, object.Object)
			if earlier == nil {
				first[object.Key()] = object
			}
			if !isCopy && object.GroupKind().Group != "kustomize.config.k8s.io" {
				objects = append(objects, object)
			}
		}
	}
	return objects, findings, nil
}
