// Package images finds the container images that Kubernetes objects name, and renames them.
package images

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// A reference may hold ${VAR} where a variable had no value.
const (
	name    = `(?:[\w.+-]|\$\{\w+\})+`
	host    = `(?:(?:[a-zA-Z0-9-]+\.)+[a-zA-Z0-9-]+(?::\d+)?|localhost(?::\d+)?|[a-zA-Z0-9-]+:\d+|\$\{\w+\})`
	version = `(?::` + name + `(?:@sha256:[0-9a-f]{64})?|@sha256:[0-9a-f]{64})`
)

var (
	qualified = regexp.MustCompile(`^` + host + `(?:/` + name + `)+` + version + `$`)
	// versioned is enough where the field or the flag is called an image; machine images have no tag.
	versioned = regexp.MustCompile(`^(?:` + host + `/)?` + name + `(?:/` + name + `)*` + version + `$`)
	// token splits text into what could be references, with the "image=" or "image: " before one.
	token   = regexp.MustCompile(`(?i)(image["']?[ \t]*[:=][ \t]*["']?)?((?:[\w./:@+-]|\$\{\w+\})+)`)
	comment = regexp.MustCompile(`(?m)(^|\s)#[! ].*$`)
	// releaseTag tells a tag from the effect of a taint or the value of a label.
	releaseTag = regexp.MustCompile(`[:@][^:/]*(\d|latest|main|master|stable|\$)[^:/]*$`)
)

// Find returns the images that an object names: those of containers, and those in arguments,
// commands and embedded manifests.
func Find(object *manifest.Object) []string {
	var found []string
	Rename(object, func(image string) string {
		found = append(found, image)
		return image
	})
	slices.Sort(found)
	return slices.Compact(found)
}

// FindInTemplate returns the images that a ytt or Starlark file spells out, outside its comments.
func FindInTemplate(source string) (found []string) {
	renameText(comment.ReplaceAllString(source, ""), func(image string) string {
		found = append(found, image)
		return image
	})
	return found
}

// Rename replaces each image that Find would return.
func Rename(object *manifest.Object, rename func(image string) string) {
	if object.GroupKind() != kinds.CRD {
		renameIn(object.Object, object.GroupKind() == kinds.Secret, rename)
	}
}

func renameIn(root any, isSecret bool, rename func(string) string) {
	manifest.Walk(root, func(path manifest.Path, value any) {
		text, _ := value.(string)
		if text == "" || len(path) == 0 {
			return
		}
		var renamed string
		key := strings.ToLower(path[len(path)-1])
		isContainerImage := key == "image" && len(path) > 2 && strings.HasSuffix(strings.ToLower(path[len(path)-3]), "containers")
		// An environment variable has its name beside its value, as in {name: PROXY_IMAGE, value: ...}.
		namesImage := strings.HasSuffix(key, "image") || key == "value" && isImageName(path[:len(path)-1].With("name").In(root))
		switch {
		case isContainerImage, namesImage && versioned.MatchString(text):
			renamed = rename(text)
		case isSecret && path[0] == "data":
			renamed = renameBase64(text, rename)
		default:
			renamed = renameText(text, rename)
		}
		if renamed != text {
			path.Set(root, renamed)
		}
	})
}

func isImageName(value any) bool {
	text, _ := value.(string)
	return strings.Contains(strings.ToLower(text), "image")
}

// renameBase64 is renameText for an entry of a Secret. An entry in which nothing is renamed keeps its exact encoding.
func renameBase64(encoded string, rename func(string) string) string {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return encoded
	}
	renamed := renameText(string(decoded), rename)
	if renamed == string(decoded) {
		return encoded
	}
	return base64.StdEncoding.EncodeToString([]byte(renamed))
}

// renameText works on the text itself, so that an embedded file keeps its form.
func renameText(text string, rename func(string) string) string {
	if !strings.ContainsAny(text, ":@") {
		return text
	}
	inManifest := embeddedImages(text)
	renameToken := func(match string) string {
		parts := token.FindStringSubmatch(match)
		prefix, word := parts[1], parts[2]
		switch {
		case inManifest[word] && (prefix != "" || strings.ContainsAny(word, ":@")),
			prefix != "" && versioned.MatchString(word),
			qualified.MatchString(word) && releaseTag.MatchString(word):
			return prefix + rename(word)
		}
		return match
	}
	var renamed strings.Builder
	for line := range strings.Lines(text) {
		// The pattern is slow, and few lines can hold a reference.
		if isImageName(line) || hasTag(line) {
			line = token.ReplaceAllStringFunc(line, renameToken)
		}
		renamed.WriteString(line)
	}
	return renamed.String()
}

// hasTag reports whether a line has a colon or an at sign within a word, unlike the colon that ends a key.
func hasTag(line string) bool {
	for i := range len(line) - 1 {
		if (line[i] == ':' || line[i] == '@') && line[i+1] > ' ' {
			return true
		}
	}
	return false
}

// embeddedImages returns the images of the containers in text, if it is a manifest.
func embeddedImages(text string) map[string]bool {
	found := map[string]bool{}
	// This fits both containers and initContainers.
	if !strings.Contains(text, "ontainers") {
		return found
	}
	roots, _ := yamldoc.Parse("", 0, []byte(text)) // other text has no structure to go by
	for _, root := range roots {
		if value, err := new(yamldoc.Converter).Value(root); err == nil {
			renameIn(value, false, func(image string) string {
				found[image] = true
				return image
			})
		}
	}
	return found
}
