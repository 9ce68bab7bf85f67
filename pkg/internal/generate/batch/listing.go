package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/generate/folder"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A listing divides manifests into those that Flux would apply, and those that a kustomization leaves out.
type listing struct {
	applied, unlisted []string
	// gaps says where the kustomizations are broken, or were not followed.
	gaps             []validate.Finding
	hasKustomization bool
}

// listFiles replaces each folder among some paths by its manifests. It drops kustomizations.
func listFiles(paths []string) (all listing, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			if !looksLikeKustomization(path) {
				all.applied = append(all.applied, path)
			}
			continue
		}
		l := &lister{listing: &all, root: path, isOpen: map[string]bool{}, reached: map[string]bool{}}
		if err := l.list(); err != nil {
			return listing{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	return all, nil
}

func looksLikeKustomization(file string) bool {
	return strings.EqualFold(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), "kustomization")
}

// A lister adds one folder to a listing. Its names are relative to that folder, and lead through no linked folder.
type lister struct {
	*listing
	// root is the folder as it was given, and realRoot its absolute path without links.
	root, realRoot string
	// isOpen has each folder that was entered. It is true until the folder is left, so that a cycle shows.
	isOpen map[string]bool
	// reached holds the files that would be applied.
	reached map[string]bool
}

func (l *lister) list() error {
	absolute, err := filepath.Abs(l.root)
	if err != nil {
		return err
	}
	l.realRoot, err = filepath.EvalSymlinks(absolute)
	if err != nil {
		return err
	}
	if err := l.enter("."); err != nil {
		return err
	}
	return l.addUnlisted(".")
}

func (l *lister) path(name string) string { return filepath.Join(l.root, name) }

// children visits the folders and the YAML and JSON files in a folder, without hidden ones and kustomizations.
func (l *lister) children(dir string, visitFolder func(name string) error, visitFile func(name string)) error {
	entries, err := os.ReadDir(l.path(dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			if err := visitFolder(name); err != nil {
				return err
			}
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) && !looksLikeKustomization(name):
			visitFile(name)
		}
	}
	return nil
}

func (l *lister) addApplied(name string) {
	if !l.reached[name] {
		l.reached[name] = true
		l.applied = append(l.applied, l.path(name))
	}
}

func (l *lister) addUnlisted(dir string) error {
	return l.children(dir, l.addUnlisted, func(name string) {
		if !l.reached[name] {
			l.unlisted = append(l.unlisted, l.path(name))
		}
	})
}

// kustomizationsIn returns the paths of a folder's kustomizations, of which kustomize takes only one.
func (l *lister) kustomizationsIn(dir string) (files []string) {
	for _, name := range folder.KustomizationNames {
		file := l.path(filepath.Join(dir, name))
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			files = append(files, file)
		}
	}
	return files
}

// enter adds what a folder's kustomization lists. Without one it adds all that the folder holds, as Flux does. It does the
// same for a broken one, so that in an old folder no cluster is overlooked.
func (l *lister) enter(dir string) error {
	if _, entered := l.isOpen[dir]; entered {
		return nil
	}
	files := l.kustomizationsIn(dir)
	l.isOpen[dir] = len(files) > 0
	defer func() { l.isOpen[dir] = false }()
	if len(files) == 0 {
		return l.children(dir, l.enter, l.addApplied)
	}
	l.hasKustomization = true
	k, err := readKustomization(files[0])
	if len(files) > 1 {
		err = fmt.Errorf("a folder takes one, and there are %s", message.List(files))
	}
	if err != nil {
		l.report(validate.Error, validate.RuleSchema, "", "the kustomization cannot be read: "+err.Error(), "")
		return l.children(dir, l.enter, l.addApplied)
	}
	if len(k.otherFields) > 0 {
		l.report(validate.Note, validate.RuleUnchecked, files[0],
			"the objects were checked as they are written, without the kustomization's "+message.List(k.otherFields), "")
	}
	listed := map[string]bool{}
	for _, entry := range k.resources {
		if listed[filepath.Clean(entry)] {
			l.report(validate.Error, validate.RuleDuplicate, files[0], fmt.Sprintf("%q is listed twice", entry), "list it once")
			continue
		}
		listed[filepath.Clean(entry)] = true
		if err := l.follow(files[0], dir, entry); err != nil {
			return err
		}
	}
	return nil
}

// follow adds one entry of the kustomization in a folder.
func (l *lister) follow(file, dir, entry string) error {
	broken := func(problem, fix string) {
		l.report(validate.Error, validate.RuleReference, file, fmt.Sprintf("%q is listed, and %s", entry, problem), fix)
	}
	skipped := func(reason string) {
		l.report(validate.Note, validate.RuleUnchecked, file, fmt.Sprintf("%q was not followed, since it is %s", entry, reason), "")
	}
	if remoteResource.MatchString(entry) {
		entry = urlLogin.ReplaceAllString(entry, "://")
		skipped("remote")
		return nil
	}
	name, isDir, err := l.locate(dir, entry)
	switch {
	case errors.Is(err, errOutside):
		skipped("outside " + l.root)
	case errors.Is(err, fs.ErrNotExist):
		broken("does not exist", "restore it, or take it off the list")
	case err != nil:
		broken("cannot be read: "+err.Error(), "")
	case !isDir:
		l.addApplied(name)
	case l.isOpen[name]:
		broken("leads back to this kustomization", "take it off the list")
	default:
		if len(l.kustomizationsIn(name)) == 0 {
			broken("is a folder without a kustomization", "give it one, or list its files")
		}
		return l.enter(name)
	}
	return nil
}

var errOutside = errors.New("outside the folder")

// locate returns the name of an entry of the kustomization in a folder. Links to folders are resolved, so that a file has
// one name, and none leads out of the root. A link to a file counts as that file, as it does without a kustomization.
func (l *lister) locate(dir, entry string) (name string, isDir bool, err error) {
	if filepath.IsAbs(entry) {
		return "", false, errOutside
	}
	// An entry may leave the root and come back, as ../clusters/a.yaml does.
	path := filepath.Join(l.realRoot, dir, entry)
	if _, err := l.relative(path); err != nil {
		return "", false, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", false, err
	}
	parent, base := path, ""
	if !info.IsDir() {
		parent, base = filepath.Split(path)
	}
	parent, err = filepath.EvalSymlinks(parent)
	if err != nil {
		return "", false, err
	}
	name, err = l.relative(filepath.Join(parent, base))
	return name, info.IsDir(), err
}

func (l *lister) relative(path string) (string, error) {
	name, err := filepath.Rel(l.realRoot, path)
	if err != nil || !filepath.IsLocal(name) {
		return "", errOutside
	}
	return name, nil
}

func (l *lister) report(level, rule, place, problem, fix string) {
	l.gaps = append(l.gaps, validate.Finding{Level: level, Rule: rule, Place: place, Message: problem, Fix: fix})
}
