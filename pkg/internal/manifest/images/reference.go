package images

import (
	"regexp"
	"slices"
	"strings"
)

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// IsQualified reports whether a reference has a registry, and a tag or digest.
func IsQualified(reference string) bool { return qualified.MatchString(reference) }

// Variables returns the names of the ${VAR}s in a reference.
func Variables(reference string) (names []string) {
	for _, match := range variable.FindAllStringSubmatch(reference, -1) {
		if !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}

// Split returns a reference's repository, with the registry that a container runtime would assume,
// and the rest of it from the : or @ on.
func Split(reference string) (repository, version string) {
	repository, _, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		repository = repository[:colon]
	}
	version = reference[len(repository):]
	if first, _, nested := strings.Cut(repository, "/"); !nested || !strings.ContainsAny(first, ".:") && first != "localhost" {
		repository = "docker.io/" + repository
	}
	if name, onHub := strings.CutPrefix(repository, "docker.io/"); onHub && !strings.Contains(name, "/") {
		repository = "docker.io/library/" + name
	}
	return repository, version
}
