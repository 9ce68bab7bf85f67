package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/maphash"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// batchSize is the number of bytes of new text after which a batch is closed.
const batchSize = 1 << 20

// The graph holds hashes in the place of names. A collision only makes a batch larger.
type (
	nameHash uint64
	keyHash  uint64
)

var seed = maphash.MakeSeed()

// anyNamespace is under which each name is listed once more, for the references that state no namespace.
const anyNamespace = "*"

func hashName(namespace, name string) nameHash {
	return nameHash(maphash.Comparable(seed, [2]string{namespace, name}))
}

func hashKey(key manifest.Key) keyHash { return keyHash(maphash.Comparable(seed, key)) }

// A summary is what the graph needs of an object.
type summary struct {
	outline *manifest.Object
	content uint64
	// cluster is the name of the one that it is part of, or "".
	cluster string
}

// describe adds an object's summary, and the names that it may refer to.
func (p *piece) describe(object *manifest.Object) {
	outline := manifest.New(map[string]any{"apiVersion": object.GetAPIVersion(), "kind": object.GetKind()})
	outline.File = p.file
	outline.SetName(object.GetName())
	outline.SetNamespace(object.GetNamespace())
	mentions := append(contract.Mentions(object), contract.Mention{Name: object.GetNamespace(), Namespace: object.GetNamespace()})
	switch object.GroupKind() {
	case kinds.Cluster:
		p.rank = 2
		outline.SetAnnotations(object.GetAnnotations())
		for _, name := range validate.EtcdSecrets(object) {
			mentions = append(mentions, contract.Mention{Name: name, Namespace: object.GetNamespace()})
		}
	case kinds.ClusterClass:
		p.rank = max(p.rank, 1)
	}
	for _, mention := range mentions {
		p.mentions = append(p.mentions, hashName(cmp.Or(mention.Namespace, anyNamespace), mention.Name), hashName("", mention.Name))
	}
	content, _ := json.Marshal(object.Object) // it came from YAML
	p.summaries = append(p.summaries, summary{
		outline: outline, content: maphash.Bytes(seed, content), cluster: contract.ClusterName(object),
	})
}

// A holder is the first piece with an object, on one side of the change.
type holder struct {
	*piece
	content uint64
}

// A graph finds out which pieces each one needs:
//
//	the piece has                          and needs
//	a reference                            those with an object of that name
//	an object that an earlier piece has    that piece
//	an object on one side of the change    the piece with it on the other side
//	a Cluster                              those with the objects that say that they are part of it
type graph struct {
	// first has the holders among the new and among the old pieces.
	first map[keyHash][2]holder
	named map[nameHash][]keyHash
	// keys has the objects of each piece, and parts the pieces with the parts of each Cluster.
	keys  map[*piece][]keyHash
	parts map[keyHash][]*piece
}

func newGraph() graph {
	return graph{
		first: map[keyHash][2]holder{}, named: map[nameHash][]keyHash{}, keys: map[*piece][]keyHash{}, parts: map[keyHash][]*piece{},
	}
}

func sideOf(p *piece) int {
	if p.role == old {
		return 1
	}
	return 0
}

// add adds the object at an index of a piece, and reports whether it counts. An identical copy in another file does not.
func (g graph) add(p *piece, index int, object summary) bool {
	key := object.outline.Key()
	hash := hashKey(key)
	holders, isKnown := g.first[hash]
	if !isKnown {
		for _, name := range []nameHash{hashName(key.Namespace, key.Name), hashName(anyNamespace, key.Name)} {
			g.named[name] = append(g.named[name], hash)
		}
	}
	g.keys[p] = append(g.keys[p], hash)
	if object.cluster != "" && key.Group == kinds.CoreGroup {
		cluster := hashKey(manifest.Key{GroupKind: kinds.Cluster, Namespace: key.Namespace, Name: object.cluster})
		g.parts[cluster] = slices.Compact(append(g.parts[cluster], p))
	}
	earlier := &holders[sideOf(p)]
	if earlier.piece == nil {
		*earlier = holder{piece: p, content: object.content}
		g.first[hash] = holders
	}
	if earlier.file == p.file || earlier.content != object.content {
		return true
	}
	if p.isCopy == nil {
		p.isCopy = map[int]bool{}
	}
	p.isCopy[index] = true
	return false
}

func (g graph) link(pieces []*piece) {
	for _, p := range pieces {
		keys := slices.Clone(g.keys[p])
		for _, hash := range keys {
			p.needs = append(p.needs, g.parts[hash]...)
		}
		for _, name := range p.mentions {
			keys = append(keys, g.named[name]...)
		}
		for _, hash := range keys {
			p.needs = append(p.needs, g.first[hash][0].piece, g.first[hash][1].piece)
		}
		p.needs = slices.DeleteFunc(p.needs, func(other *piece) bool { return other == nil || other == p })
		slices.SortFunc(p.needs, byIndex)
		p.needs, p.mentions = slices.Clone(slices.Compact(p.needs)), nil
	}
}

func byIndex(a, b *piece) int { return a.index - b.index }

// batches returns sets of pieces that need no others. Clusters and then classes start them, so that a template is not judged
// without what uses it.
func (r *Reader) batches() (all [][]*piece) {
	starts := slices.SortedStableFunc(slices.Values(r.pieces), func(a, b *piece) int { return b.rank - a.rank })
	isDone, isIn := map[*piece]bool{}, map[*piece]bool{}
	var batch []*piece
	var fresh, repeated int
	for _, start := range starts {
		if isDone[start] {
			continue
		}
		for queue := []*piece{start}; len(queue) > 0; queue = queue[1:] {
			p := queue[0]
			if isIn[p] {
				continue
			}
			if isDone[p] {
				repeated += p.size
			} else {
				fresh += p.size
			}
			isDone[p], isIn[p], batch, queue = true, true, append(batch, p), append(queue, p.needs...)
		}
		// What batches share is parsed for each, so it must not outweigh the rest.
		if fresh >= max(batchSize, repeated) {
			all, batch, isIn, fresh, repeated = append(all, batch), nil, map[*piece]bool{}, 0, 0
		}
	}
	if len(batch) > 0 {
		all = append(all, batch)
	}
	return all
}

// Map calls do with each batch, some at a time, and returns the results in order.
func Map[T any](ctx context.Context, r *Reader, do func(validate.Change) (T, error)) ([]T, error) {
	return syncx.Map(mostAtOnce(), r.batches(), func(batch []*piece) (result T, _ error) {
		var change validate.Change
		slices.SortFunc(batch, byIndex)
		for _, p := range batch {
			if err := ctx.Err(); err != nil {
				return result, err
			}
			if err := p.addTo(&change); err != nil {
				return result, err
			}
		}
		return do(change)
	})
}
