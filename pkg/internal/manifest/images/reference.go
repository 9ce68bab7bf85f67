package images

import (
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// IsQualified reports whether a reference has a registry, and a tag or digest.
func IsQualified(image string) bool { return qualified.MatchString(image) }

// Variables returns the names of the ${VAR}s in a reference.
func Variables(image string) (names []string) {
	for _, match := range variable.FindAllStringSubmatch(image, -1) {
		if !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}

// Split returns an image's repository, with the registry that a container runtime would assume,
// and the rest of it from the : or @ on. A repository that no runtime would take stays as it is.
func Split(image string) (repository, version string) {
	// The tag may hold a ${VAR}, so only the repository is parsed.
	repository, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		repository = repository[:colon]
	}
	version = image[len(repository):]
	named, err := reference.ParseNormalizedNamed(repository)
	// Stored copies keep an image under the host that it names, so Docker Hub's older name is not rewritten.
	if err != nil || strings.HasPrefix(repository, "index.docker.io/") {
		return repository, version
	}
	return named.Name(), version
}
