package plan

import (
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A succession is what a plan does with the machine template of one group.
type succession struct {
	// origin is the template in the manifest. from is its live name, if the group exists, and to the one that it gets.
	origin   manifest.Key
	from, to string
}

// followDerived returns the states of a bootstrap config, or of a control plane, with the live names of the Secrets
// that a provider derives from the machine template. A config moves to a successor's Secret together with the template,
// and otherwise keeps the one that it reads, so that this replaces no machine by itself.
func (p *planner) followDerived(s states, template succession) states {
	secrets := p.Traits.DerivedSecrets(s.desired, template.origin, p.desired)
	if len(secrets) == 0 || template.to == "" {
		return s
	}
	s = s.copy()
	for _, secret := range secrets {
		suffix := strings.TrimPrefix(secret.Name, template.origin.Name)
		current := liveSecret(s.live, template.origin.Name, suffix)
		name := template.to + suffix
		if current != "" && template.from == template.to {
			name = current
		}
		secret.Path.Set(s.desired.Object, name)
		for _, earlier := range []*manifest.Object{s.stored, s.attempted} {
			if earlier != nil && current != "" {
				renameMentions(earlier, secret.Name, current)
			}
		}
	}
	return s
}

// liveSecret returns the name by which a live config, which may be nil, reads a Secret of a template or of a successor.
func liveSecret(config *manifest.Object, template, suffix string) string {
	if config == nil {
		return ""
	}
	for _, mention := range contract.Mentions(config) {
		if stem, hasSuffix := strings.CutSuffix(mention.Name, suffix); hasSuffix && contract.IsNamedAfter(stem, template) {
			return mention.Name
		}
	}
	return ""
}

func renameMentions(object *manifest.Object, from, to string) {
	for _, mention := range contract.Mentions(object) {
		if mention.Name == from {
			mention.Path.Set(object.Object, to)
		}
	}
}
