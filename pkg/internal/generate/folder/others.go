package folder

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// sortOthers returns the folder's clusters that this run does not give:
//
//	the cluster                                without Prune   with Prune
//	has left this fleet, or has no known one   is kept         is dropped
//	is another fleet's                         is kept         is kept
//	has neither its file nor a fleet's file    stays listed    is dropped
//
// In a partial run, none counts as having left.
func (f *Folder) sortOthers(given []*Cluster) (kept, dropped []*Cluster) {
	isGiven, lostCluster := map[string]bool{}, map[string]bool{}
	for _, c := range given {
		isGiven[c.String()] = true
		earlier := f.old[f.stem(c)+plainSuffix].Fleet
		if earlier != "" && earlier != c.origin.Fleet && f.exists(earlier) {
			lostCluster[earlier] = true
			f.Notify.Warnf("cluster %s was generated from %s, and now belongs to %s", c, f.path(earlier), f.Fleet)
		}
	}
	for _, relative := range slices.Sorted(maps.Keys(f.old)) {
		e := f.old[relative]
		c := &Cluster{namespace: e.namespace(), name: e.Cluster, origin: e}
		// A link may lead into another folder of lcm's.
		if e.Cluster == "" || e.holdsSecrets() || isGiven[c.String()] || f.isAdopted && f.isLinked(relative) {
			continue
		}
		hasLeft := (e.Fleet == f.fleet || e.Adopted) && (f.fleet != "" || f.Prune) && !f.IsPartial
		isLost, hasNoFleet := !f.exists(relative), e.Fleet == "" || !f.exists(e.Fleet)
		if hasLeft && (f.Prune || f.Check) || isLost && hasNoFleet && f.Prune {
			if dropped = append(dropped, c); isLost {
				f.Notify.Warnf("cluster %s leaves the folder, since its file is gone", c)
			}
			continue
		}
		kept = append(kept, c)
		switch {
		case isLost && f.Layout == Plain:
		case isLost:
			f.Notify.Warnf("%s is missing, and stays listed; restore it, or take its cluster out with --prune", f.path(relative))
		case hasLeft:
			f.Notify.Warnf("the fleet does not give %s, which stays until you pass --prune", f.path(relative))
		case (f.Prune || f.Check) && !f.IsPartial && e.Fleet != "" && e.Fleet != fromPipe && (lostCluster[e.Fleet] || hasNoFleet):
			// The user may take this fleet for that one under a new name.
			f.Notify.Warnf("%s stays, since it is from another fleet, %s; if that is gone, delete the file and prune again",
				f.path(relative), f.path(e.Fleet))
		}
	}
	return kept, dropped
}

func (f *Folder) exists(relative string) bool {
	_, err := os.Lstat(f.path(relative))
	return err == nil
}

func (f *Folder) isLinked(relative string) bool {
	info, err := os.Lstat(f.path(namespaceOf(relative)))
	return namespaceOf(relative) != "" && err == nil && !info.IsDir()
}

// entriesOf returns those of the files of a cluster that was found.
func (f *Folder) entriesOf(c *Cluster) []entry {
	entries := []entry{c.origin}
	if secrets := f.old[strings.TrimSuffix(c.origin.Path, plainSuffix)+secretsSuffix]; secrets.Cluster == c.name {
		entries = append(entries, secrets)
	}
	return entries
}

// objectsIn parses a present file without decrypting it.
func (f *Folder) objectsIn(relative string) ([]*manifest.Object, error) {
	data, err := f.read(relative)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(f.path(relative), data, nil)
}
