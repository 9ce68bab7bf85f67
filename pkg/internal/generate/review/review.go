// Package review says what an update of a bundle or a BOM changes, with the riskiest change first.
package review

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// The risks, from the highest. Most changes have none.
const (
	// Security marks what gives a bundle more power over the cluster, or takes a guard away.
	Security = "security"
	// Breaking marks what can fail, or change, what users of the old version have.
	Breaking = "breaking"
)

// The kinds of change.
const added, dropped, changed = "added", "dropped", "changed"

// A Change is one difference.
type Change struct {
	Provider, Subject, Change, Name, From, To, Risk string
}

// A fact is one thing that a BOM or a provider has. Its name is "" for a subject of which there is only one.
type fact struct{ subject, name string }

// facts holds the description of each fact.
type facts map[fact]string

// subjects are in the order of the output, among changes of one risk and provider.
var subjects = []string{
	"provider", "version", "source", "signer", "pin", "content", "contract", "requires", "right", "privilege", "webhook", "policy",
	"overlay", "plan", "variable", "variable-rule", "deprecation", "former-name", "image",
	"crd", "crd-version", "crd-field", "kubernetes-release", "value",
}

// BOMs compares the BOMs of two Generators. It does not fetch a provider whose entry is the same in both.
func BOMs(ctx context.Context, old, next *generate.Generator) ([]Change, error) {
	names := slices.Concat(resolve.Names(old.BOM.Providers), resolve.Names(next.BOM.Providers))
	slices.Sort(names)
	changes, err := syncx.Map(syncx.Cores(), slices.Compact(names), func(name string) ([]Change, error) {
		if before, after := old.BOM.Get(name), next.BOM.Get(name); before != nil && after != nil && before.SameAs(after) {
			return nil, nil
		}
		return Provider(ctx, old, next, name)
	})
	before, oldErr := distributionFacts(old.BOM)
	after, nextErr := distributionFacts(next.BOM)
	return riskiestFirst(slices.Concat(append(changes, compare("", before, after))...)), errors.Join(err, oldErr, nextErr)
}

// Provider compares what two BOMs have under one name.
func Provider(ctx context.Context, old, next *generate.Generator, name string) ([]Change, error) {
	sides, err := syncx.Map(2, []*generate.Generator{old, next}, func(g *generate.Generator) (description, error) {
		return describe(ctx, g, name)
	})
	if err != nil {
		return nil, err
	}
	changes := compare(name, sides[0].facts, sides[1].facts)
	for _, crd := range slices.Sorted(maps.Keys(sides[1].crds)) {
		for _, change := range narrowings(sides[0].crds[crd], sides[1].crds[crd]) {
			change.Provider = name
			changes = append(changes, change)
		}
	}
	return riskiestFirst(changes), nil
}

func riskiestFirst(changes []Change) []Change {
	rank := func(change Change) int { return slices.Index([]string{Security, Breaking, ""}, change.Risk) }
	slices.SortStableFunc(changes, func(a, b Change) int { return rank(a) - rank(b) })
	return changes
}

func compare(provider string, before, after facts) []Change {
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.SortFunc(keys, func(a, b fact) int {
		return cmp.Or(slices.Index(subjects, a.subject)-slices.Index(subjects, b.subject), cmp.Compare(a.name, b.name))
	})
	var changes []Change
	for _, key := range slices.Compact(keys) {
		old, had := before[key]
		current, has := after[key]
		change := Change{Provider: provider, Subject: key.subject, Name: key.name, Change: changed}
		change.From, _, _ = strings.Cut(old, unshown)
		change.To, _, _ = strings.Cut(current, unshown)
		switch {
		case had != has && key.subject == "variable-rule", had == has && old == current:
			continue
		case !had:
			change.Change = added
		case !has:
			change.Change = dropped
		}
		change.Risk = riskOf(change, len(before) == 0, len(after) == 0)
		changes = append(changes, change)
	}
	return changes
}

// riskOf judges a change. What is new as a whole has no users that it could break, and what is gone needs no guard.
func riskOf(c Change, isNew, isGone bool) string {
	isDropped, isAdded := c.Change == dropped, c.Change == added
	var grants, breaks bool
	switch c.Subject {
	case "right":
		old := strings.Split(c.From, ", ")
		grants = !isDropped && !slices.Contains(old, "*") &&
			slices.ContainsFunc(strings.Split(c.To, ", "), func(item string) bool { return isAdded || !slices.Contains(old, item) })
	case "privilege":
		grants = !isDropped
	case "webhook":
		grants = true
	case "signer":
		grants = !isNew && !isGone
	case "pin":
		grants = isDropped && !isGone
	case "overlay":
		grants, breaks = strings.HasPrefix(c.Name, layout.ComponentsOverlays), c.Name == scope
	case "policy":
		grants, breaks = !isAdded, true
	case "variable":
		breaks = !isAdded && c.From != required || c.To == required || isDropped
	case "crd-version":
		breaks = strings.HasPrefix(c.From, served) && !strings.HasPrefix(c.To, served)
	case "contract", "requires", "variable-rule":
		breaks = !isDropped
	case "provider", "plan", "crd", "kubernetes-release":
		breaks = !isAdded
	}
	switch {
	case grants:
		return Security
	case breaks && !isNew:
		return Breaking
	}
	return ""
}
