package generate

import (
	"context"
	"fmt"
	"io"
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

// manifests are the content of some files and folders. An object that an earlier file has in the same form is left out.
type manifests struct {
	// applied holds the objects that Flux would apply, and unlisted those of the files that a kustomization leaves out.
	applied, unlisted []*manifest.Object
	// gaps says why applied may be incomplete, and findings holds all else that reading has found.
	gaps, findings   []validate.Finding
	hasKustomization bool

	budget yamldoc.Budget
	first  map[manifest.Key]*manifest.Object
}

// readManifests reads files and folders.
func readManifests(ctx context.Context, paths []string, stdin io.Reader) (*manifests, error) {
	files, err := listFiles(paths)
	if err != nil {
		return nil, err
	}
	m := &manifests{gaps: files.gaps, hasKustomization: files.hasKustomization, first: map[manifest.Key]*manifest.Object{}}
	for i, file := range slices.Concat(files.applied, files.unlisted) {
		file, roots, err := readDocuments(ctx, file, stdin)
		if err == nil {
			err = m.add(file, roots, i < len(files.applied))
		}
		if err != nil {
			return nil, err
		}
	}
	return m, nil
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

func (m *manifests) add(file string, roots []*yaml.Node, isApplied bool) error {
	if err := m.budget.Spend(file, roots); err != nil {
		return err
	}
	if !isApplied {
		m.note(file, "no kustomization lists the file, so it would not be applied")
	}
	if isApplied && slices.ContainsFunc(roots, isEncryptedWhole) {
		m.gaps = append(m.gaps, validate.Finding{
			Level: validate.Error, Rule: validate.RuleMetadata, Place: file,
			Message: "SOPS has encrypted the kind or the name too, so Flux cannot apply the file",
			Fix:     "decrypt it, and encrypt it again with encrypted_regex: ^(data|stringData)$ in .sops.yaml",
		})
	}
	found, err := manifest.FromNodes(file, slices.DeleteFunc(roots, isEncryptedWhole), func(key *yaml.Node) {
		m.findings = append(m.findings, validate.Finding{
			Level: validate.Error, Rule: validate.RuleDuplicate, Place: fmt.Sprintf("%s:%d", file, key.Line),
			Message: fmt.Sprintf("duplicate key %q; is a --- missing?", key.Value),
		})
	})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(found, validate.IsEncrypted) {
		m.note(file, "the file is encrypted with SOPS, so it was not checked")
	}
	for _, object := range found {
		earlier := m.first[object.Key()]
		if earlier == nil {
			m.first[object.Key()] = object
		}
		switch {
		case earlier != nil && earlier.File != file && reflect.DeepEqual(earlier.Object, object.Object):
		case object.GroupKind().Group == "kustomize.config.k8s.io":
		case isApplied:
			m.applied = append(m.applied, object)
		default:
			m.unlisted = append(m.unlisted, object)
		}
	}
	return nil
}

func (m *manifests) note(file, text string) {
	m.findings = append(m.findings, validate.Finding{Level: validate.Note, Rule: validate.RuleUnchecked, Place: file, Message: text})
}

// isEncryptedWhole reports whether SOPS has encrypted what identifies an object. In its binary format there is no kind at all.
func isEncryptedWhole(root *yaml.Node) bool {
	if yamldoc.Text(yamldoc.Field(root, "sops"), "mac") == "" {
		return false
	}
	kind, metadata := yamldoc.Text(root, "kind"), yamldoc.Field(root, "metadata")
	identity := []string{kind, yamldoc.Text(root, "apiVersion"), yamldoc.Text(metadata, "name"), yamldoc.Text(metadata, "namespace")}
	return kind == "" || slices.ContainsFunc(identity, func(text string) bool { return strings.HasPrefix(text, "ENC[") })
}
