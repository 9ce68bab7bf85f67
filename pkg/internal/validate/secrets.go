package validate

import (
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
)

// shortestKeyLine is the length from which a line of a secret is hidden by itself. A shorter one may be ordinary words.
const shortestKeyLine = 32

// HideSecrets keeps the secrets in custom resources, such as in a kubeadm config's files and flags, out of later messages.
// It is for objects that were read from files. The secrets of rendered ones are known from their values.
func HideSecrets(objects []*manifest.Object, notifier *message.Notifier) {
	// A fleet repeats most of its text.
	searched := map[string]bool{}
	search := func(text string) {
		if searched[text] {
			return
		}
		searched[text] = true
		for _, found := range secret.In(text) {
			notifier.Hide(found)
			for line := range strings.Lines(found) {
				if len(line) >= shortestKeyLine {
					notifier.Hide(line)
				}
			}
		}
	}
	for _, object := range objects {
		if kinds.IsBuiltin(object.GroupKind().Group) {
			continue
		}
		manifest.Walk(object.Object["spec"], func(_ manifest.Path, content any) {
			switch content := content.(type) {
			case string:
				search(content)
			case map[string]any:
				for name, field := range content {
					search(name)
					// In a list of names and values, the name says what the value is.
					if name == "value" {
						name, _ = content["name"].(string)
					}
					if text, _ := field.(string); secret.IsField(name) && !secret.IsEmptyOrSwitch(text) {
						notifier.Hide(text)
					}
				}
			}
		})
	}
}
