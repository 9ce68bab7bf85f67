package validate

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Change replaces the objects that a folder applies. A tool that prunes then deletes those that New lacks.
type Change struct {
	Old, New []*manifest.Object
	// Unlisted holds the objects of the new folder that no kustomization reaches.
	Unlisted []*manifest.Object
	// AllowDelete names the clusters that may disappear, as NAME or NAMESPACE/NAME.
	AllowDelete []string
}

// Removals returns the findings on what a change removes, apart from deletion protection, which Manifest judges. It reads
// only the objects' names, annotations and files, and refuses a name in AllowDelete that fits clusters in several namespaces.
func (c Change) Removals() ([]Finding, error) {
	removed, unlisted := c.removed(), manifest.NewIndex(c.Unlisted)
	var clusters []*manifest.Object
	for _, object := range c.Old {
		if object.GroupKind() == kinds.Cluster && removed[object.Key()] == object {
			clusters = append(clusters, object)
		}
	}
	allowed, unmatched, err := matchClusters(c.AllowDelete, clusters)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, cluster := range clusters {
		if !contract.IsProtected(cluster) {
			findings = append(findings, removedCluster(cluster, unlisted[cluster.Key()], allowed[qualifiedName(cluster)]))
		}
	}
	return slices.Concat(findings, unmatched, c.unlistedFiles(removed)), nil
}

func (c Change) removed() manifest.Index {
	removed := manifest.NewIndex(c.Old)
	for _, object := range c.New {
		delete(removed, object.Key())
	}
	return removed
}

// qualifiedName returns NAMESPACE/NAME.
func qualifiedName(cluster *manifest.Object) string {
	return cmp.Or(cluster.GetNamespace(), metav1.NamespaceDefault) + "/" + cluster.GetName()
}

// matchClusters returns the qualified names of the clusters that some names fit, and a note for each name that fits none.
func matchClusters(names []string, clusters []*manifest.Object) (matched map[string]bool, notes []Finding, err error) {
	fits := map[string][]string{}
	for _, cluster := range clusters {
		if qualified := qualifiedName(cluster); fits[qualified] == nil {
			fits[qualified], fits[cluster.GetName()] = []string{qualified}, append(fits[cluster.GetName()], qualified)
		}
	}
	matched = map[string]bool{}
	known := slices.Collect(maps.Keys(fits))
	for _, name := range names {
		name = strings.TrimSpace(name)
		switch found := fits[name]; {
		case len(found) > 1:
			return nil, nil, fmt.Errorf("the name %q is ambiguous, since %s disappear; give NAMESPACE/NAME", name, message.List(found))
		case len(found) == 1:
			matched[found[0]] = true
		case name != "":
			notes = append(notes, Finding{
				Level: Note, Rule: RuleUpdate, Nearest: message.Nearest(name, known),
				Message: fmt.Sprintf("the deletion of %q is allowed, but no cluster of that name disappears", name),
			})
		}
	}
	return matched, notes, nil
}

// removedCluster reports a cluster that disappears. unlisted is its form in a file that no kustomization reaches, or nil.
func removedCluster(cluster, unlisted *manifest.Object, isAllowed bool) Finding {
	name := qualifiedName(cluster)
	finding := Finding{Level: Warning, Rule: RuleUpdate, Object: cluster.String(), Place: cluster.File}
	cause, remedy := "is removed", "keep it"
	if unlisted != nil {
		cause, remedy, finding.Place = "left the kustomization", "list it again", unlisted.File
	}
	finding.Message = fmt.Sprintf("the cluster %s %s, so it would be deleted", name, cause)
	if isAllowed {
		finding.Level, finding.Message = Note, finding.Message+", which is allowed"
		return finding
	}
	finding.Fix = remedy + ", or allow its deletion with --allow-delete " + name
	return finding
}

// A scope is a part of a folder that can belong to clusters. Only one of its fields is set, and none for the whole folder.
type scope struct{ stem, dir, namespace string }

// scopesOf returns the scopes that hold an object. The files a.yaml and a.secrets.yaml have one stem.
func scopesOf(object *manifest.Object) []scope {
	stem := strings.TrimSuffix(strings.TrimSuffix(object.File, filepath.Ext(object.File)), ".secrets")
	namespace := object.GetNamespace()
	if object.GroupKind() == kinds.Namespace {
		namespace = object.GetName()
	}
	return []scope{{stem: stem}, {dir: filepath.Dir(object.File)}, {namespace: namespace}, {}}
}

// unlistedFiles warns of each file that left its kustomization, unless it is in a scope whose clusters all disappear.
func (c Change) unlistedFiles(removed manifest.Index) (findings []Finding) {
	// A disappearing cluster's file may be unlisted or deleted, so scopes are marked in the old folder and in the new one.
	loses, keeps := map[scope]bool{}, map[scope]bool{}
	applied := manifest.NewIndex(c.New)
	for _, object := range slices.Concat(c.Old, c.New, c.Unlisted) {
		if object.GroupKind() != kinds.Cluster {
			continue
		}
		for _, s := range scopesOf(object) {
			loses[s], keeps[s] = loses[s] || removed[object.Key()] != nil, keeps[s] || applied[object.Key()] != nil
		}
	}
	isVacated := func(s scope) bool { return loses[s] && !keeps[s] }
	var files []string
	lost := map[string][]string{}
	for _, object := range c.Unlisted {
		old := removed[object.Key()]
		if old == nil || old.GroupKind() == kinds.Cluster {
			continue
		}
		if slices.ContainsFunc(slices.Concat(scopesOf(old), scopesOf(object)), isVacated) {
			continue
		}
		if lost[object.File] == nil {
			files = append(files, object.File)
		}
		lost[object.File] = append(lost[object.File], object.String())
	}
	for _, file := range files {
		findings = append(findings, Finding{
			Level: Warning, Rule: RuleUpdate, Place: file, Fix: "list it again, or delete the file if no cluster needs it",
			Message: "the file left the kustomization, so these would no longer be applied: " + message.List(lost[file]),
		})
	}
	return findings
}

// RemovedInUse warns, once, of each removed object that one of the new objects names.
func (c Change) RemovedInUse() (findings []Finding) {
	removed := c.removed()
	if len(removed) == 0 {
		return nil
	}
	// Namespaces often repeat a name, so the objects are found by both. "" has those that any namespace can name.
	candidates := map[string]map[string][]manifest.Key{}
	for _, object := range c.Old {
		if key := object.Key(); removed[key] == object && key.GroupKind != kinds.Cluster {
			if candidates[key.Name] == nil {
				candidates[key.Name] = map[string][]manifest.Key{}
			}
			candidates[key.Name][key.Namespace] = append(candidates[key.Name][key.Namespace], key)
		}
	}
	reported := map[manifest.Key]bool{}
	for _, user := range c.New {
		for _, mention := range contract.Mentions(user) {
			named := candidates[mention.Name]
			namespaces := []string{mention.Namespace, ""}
			if mention.Namespace == "" {
				namespaces = slices.Sorted(maps.Keys(named))
			}
			for _, namespace := range namespaces {
				for _, key := range named[namespace] {
					if reported[key] || !mention.Names(key) {
						continue
					}
					reported[key] = true
					findings = append(findings, Finding{
						Level: Warning, Rule: RuleUpdate, Object: key.String(), Place: removed[key].File,
						Message: fmt.Sprintf("it is removed while %s names it in %s", user, mention.Path),
						Fix:     "keep it, or take the reference out",
					})
				}
			}
		}
	}
	return findings
}
