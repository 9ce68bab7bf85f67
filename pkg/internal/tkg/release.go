package tkg

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	lcmbom "github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
)

// The files that lcm adds under a bundle's tkg/, beside those of the TKG folder.
const (
	infoFile   = layout.TKGDir + "release.yaml"
	classesDir = layout.TKGDir + "classes/"
)

// sharedName is the name of the bundle that holds what all providers' plans use.
const sharedName = "overlay-tkg-shared"

// An info is tkg/release.yaml.
type info struct {
	// BOM is the TKG BOM's name in tkg/bom/.
	BOM string `yaml:"bom"`
	// Pull says that a TKr BOM that tkg/bom/ lacks is in a registry.
	Pull bool `yaml:"pull,omitempty"`
	// Values are those of the folder's config.yaml, and Withheld names its secrets.
	Values   map[string]string `yaml:"values,omitempty"`
	Withheld []string          `yaml:"withheld,omitempty"`
}

// A Release is a TKG BOM with its providers.
type Release struct {
	// Entries have no sources yet.
	Entries []lcmbom.Entry

	// boms holds the files beside the TKG BOM.
	boms   fileset.Set
	bom    *bom
	own    map[string]fileset.Set
	shared fileset.Set
}

// Load reads a TKG BOM that is in the folder dir, or in none for "".
func Load(ctx context.Context, puller *Puller, file, dir string, data []byte) (*Release, error) {
	parsed, err := parseBOM(file, data)
	if err != nil {
		return nil, err
	}
	if parsed.Default.Release == "" {
		return nil, message.WithHint(fmt.Errorf("%s is a TKr BOM, since it has no default.k8sVersion", file), message.Hint{
			CommandLine: "name the TKG BOM, and choose a TKr with --tkr",
			API:         "name the TKG BOM, and choose a TKr with TKr",
		})
	}
	r := &Release{bom: parsed, own: map[string]fileset.Set{}, shared: fileset.Set{}}
	if err := r.load(ctx, puller, filepath.Base(file), dir, data); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return r, nil
}

func (r *Release) load(ctx context.Context, puller *Puller, name, dir string, data []byte) (err error) {
	var t *tree
	if folder := folderOf(dir); folder != "" {
		t, err = readFolder(folder)
	} else {
		t, err = pullTree(ctx, puller, r.bom)
	}
	if err != nil {
		return err
	}
	if dir == "" || !isBOMName(name) {
		name = "tkg-bom-" + r.bom.Release.Version + ".yaml"
	}
	t.files[bomDir+name] = fileset.Bytes(data)
	r.boms = t.files.Sub(bomDir)
	about := info{BOM: name, Pull: t.dir == ""}
	about.Values, about.Withheld, err = t.defaults()
	if err != nil {
		return err
	}
	aboutData, err := yaml.Marshal(about)
	if err != nil {
		return err
	}
	urls, err := providerURLs(t)
	if err != nil {
		return err
	}
	for _, url := range urls {
		if err := r.addProvider(t, url, fileset.Bytes(aboutData)); err != nil {
			return err
		}
	}
	r.addShared(t, strings.TrimSuffix(bomDir, "/"), "")
	return nil
}

// providerURLs returns the components files that the providers' config.yaml lists.
func providerURLs(t *tree) (urls []string, err error) {
	const file = providersDir + configFile
	data, err := t.files.Read(file)
	if err != nil {
		return nil, err
	}
	root, err := yamldoc.One(file, data)
	if err != nil {
		return nil, err
	}
	entries := []*yaml.Node{yamldoc.Field(root, label.CertManagerName)}
	if list := yamldoc.Field(root, "providers"); list != nil {
		entries = append(entries, list.Content...)
	}
	for _, entry := range entries {
		if url := yamldoc.Text(entry, "url"); url != "" {
			urls = append(urls, filepath.ToSlash(url))
		}
	}
	return urls, nil
}

// addProvider makes a bundle of providers/NAME/VERSION/, and of all that its definitions name.
func (r *Release) addProvider(t *tree, url string, about fileset.File) error {
	entry := lcmbom.Entry{Name: path.Base(path.Dir(path.Dir(url))), Version: path.Base(path.Dir(url))}
	if _, err := label.ParseVersion(entry.Version); err != nil || label.Check(entry.Name) != nil {
		return fmt.Errorf("%s: the url %s is not providers/NAME/VERSION/FILE", providersDir+configFile, url)
	}
	own := fileset.Set{infoFile: about}
	r.Entries = append(r.Entries, entry)
	r.own[entry.Name] = own
	for name, file := range t.files.Sub(providersDir + entry.Name + "/" + entry.Version + "/") {
		plan, isPlan := strings.CutPrefix(name, "cluster-template-definition-")
		class, isClass := strings.CutPrefix(name, "clusterclass-")
		switch {
		case strings.Contains(name, "/") || path.Ext(name) != ".yaml":
		case name == path.Base(url):
			own[componentsName(entry.Name)] = r.withImages(name, file)
		case isPlan:
			own[layout.TKGPlans+plan] = file
			r.addNamed(t, entry.Name, file)
		case isClass:
			// A class is either a definition for ytt or a ${VAR} template.
			if isDefinition := r.addNamed(t, entry.Name, file); isDefinition {
				name = classesDir + class
			}
			own[name] = file
		case name == layout.MetadataFile, strings.HasPrefix(name, "cluster-template"):
			own[name] = file
		}
	}
	return nil
}

func componentsName(provider string) string {
	return label.TypeOf(provider).ComponentsFile()
}

// addNamed adds the files that a definition names, and reports whether file is one. A broken
// definition fails only the plan that it is for.
func (r *Release) addNamed(t *tree, provider string, file fileset.File) bool {
	paths, err := readDefinition("", file)
	for _, named := range paths {
		r.addShared(t, named.Path, provider)
	}
	return err == nil
}

func (r *Release) addShared(t *tree, named, provider string) {
	for name, file := range t.at(named) {
		if strings.HasPrefix(name, providersDir+provider+"/") {
			r.own[provider][layout.TKGDir+name] = file
		} else {
			r.shared[layout.TKGDir+name] = file
		}
	}
}
