package values

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Member is the values of one cluster of a fleet, or why they cannot be read.
type Member struct {
	// Place is FILE:LINE.
	Place  string
	Values Layer
	Err    error
}

// ErrEmptyList says that a fleet is [], which unlike an empty file is no accident.
var ErrEmptyList = errors.New("is an empty list")

// ParseFleet reads one map of values for each cluster: each a document, or an item of a list. A
// mistake in one does not hide the others.
func ParseFleet(file string, data []byte) ([]Member, error) {
	source, err := fileset.DecodeSource(file, data)
	if err != nil {
		return nil, err
	}
	var budget yamldoc.Budget
	var hasList atomic.Bool
	// Each error is also recorded in its Member.
	parsed, _ := syncx.Each(syncx.Cores(), yamldoc.Split(string(source)), func(chunk yamldoc.Chunk) (members []Member, _ error) {
		roots, err := yamldoc.Parse(file, chunk.Offset, []byte(chunk.Text))
		if err == nil {
			err = budget.Spend(file, roots)
		}
		if err != nil {
			return []Member{{Place: fmt.Sprintf("%s:%d", file, chunk.Offset+1), Err: err}}, err
		}
		aliased := aliasedIn(roots)
		if len(roots) == 1 && roots[0].Kind == yaml.SequenceNode {
			roots = roots[0].Content
			hasList.Store(true)
		}
		flow := yamldoc.FlowChecker{File: file, Offset: chunk.Offset, Source: chunk.Text}
		for _, root := range roots {
			flowErr := flow.Check(root)
			layer, err := fromNodes(file, aliased, follow(root))
			// Other errors name keys, and a key with no value may be the rest of a password.
			err = cmp.Or(flowErr, err)
			members = append(members, Member{Place: fmt.Sprintf("%s:%d", file, root.Line), Values: layer, Err: err})
		}
		return members, nil
	})
	if budget.IsSpent() {
		// Spending nothing gives the budget's error, once for the whole file.
		return nil, budget.Spend(file, nil)
	}
	members := slices.Concat(parsed...)
	if len(members) == 0 && hasList.Load() {
		return nil, fmt.Errorf("%s %w, so it holds no cluster", file, ErrEmptyList)
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("%s holds no cluster; write one document of values for each", file)
	}
	return members, nil
}
