// Package batch reads files and folders of manifests, and hands them out a few clusters at a time.
//
// Parsed objects take about 25 times the size of their text. So it keeps only the text, compressed, and a graph of which
// piece needs which. A batch is some pieces with all that they need, and so can be validated by itself.
package batch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"
	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A role says which part of a change a file is.
type role int

const (
	// applied is what Flux would apply, and unlisted what a kustomization leaves out.
	applied role = iota
	unlisted
	old
)

// A piece is a file, or one document of a large file.
type piece struct {
	file string
	role role
	// text is compressed from size bytes, which start offset lines into the file.
	text         []byte
	size, offset int
	// isCopy marks the objects that an earlier file has in the same form.
	isCopy map[int]bool
	needs  []*piece
	// index is the piece's place among all, and rank says how early it starts a batch.
	index, rank int
	// summaries and mentions are kept only until the graph is built.
	summaries []summary
	mentions  []nameHash
	findings  []validate.Finding
}

// A Reader holds the manifests of a change.
type Reader struct {
	// Gaps says why the new manifest may be incomplete, and OldGaps why the old one may. Findings holds all else that reading has found.
	Gaps, OldGaps, Findings []validate.Finding
	HasKustomization        bool
	// Outline has only the name, the annotations and the file of each object. Without old files it has no objects.
	Outline validate.Change
	// Count and OldCount are the numbers of objects.
	Count, OldCount int

	pieces []*piece
	graph  graph
}

// Read reads the new files and folders, and the old ones. "-" stands for stdin, if that is not nil.
func Read(ctx context.Context, paths, oldPaths []string, stdin io.Reader) (*Reader, error) {
	current, err := listFiles(paths)
	if err != nil {
		return nil, err
	}
	earlier, err := listFiles(oldPaths)
	if err != nil {
		return nil, err
	}
	r := &Reader{Gaps: current.gaps, OldGaps: earlier.gaps, HasKustomization: current.hasKustomization, graph: newGraph()}
	var budget yamldoc.Budget
	for as, files := range [][]string{applied: current.applied, unlisted: current.unlisted, old: earlier.applied} {
		// A file's summaries are dropped as soon as the graph has them.
		for some := range slices.Chunk(files, 64) {
			read, err := syncx.Map(mostAtOnce(), some, func(file string) ([]*piece, error) { return readFile(ctx, file, stdin, &budget) })
			if err != nil {
				return nil, err
			}
			for _, p := range slices.Concat(read...) {
				r.add(p, role(as), len(oldPaths) > 0)
			}
		}
	}
	r.graph.link(r.pieces)
	r.graph, r.Gaps, r.Findings = graph{}, slices.Compact(r.Gaps), slices.Compact(r.Findings)
	return r, nil
}

// mostAtOnce bounds the memory on a machine with many cores.
func mostAtOnce() int { return min(syncx.Cores(), 4) }

func (r *Reader) add(p *piece, as role, needsOutline bool) {
	p.role, p.index = as, len(r.pieces)
	r.pieces = append(r.pieces, p)
	if as == unlisted && p.offset == 0 {
		r.Findings = append(r.Findings, note(p.file, "no kustomization lists the file, so it would not be applied"))
	}
	for _, finding := range p.findings {
		switch isGap := finding.Rule == validate.RuleMetadata; {
		case isGap && as == applied:
			r.Gaps = append(r.Gaps, finding)
		case isGap && as == old:
			r.OldGaps = append(r.OldGaps, finding)
		case !isGap && as != old:
			r.Findings = append(r.Findings, finding)
		}
	}
	for i, object := range p.summaries {
		if !r.graph.add(p, i, object) {
			continue
		}
		if as == old {
			r.OldCount++
		} else {
			r.Count++
		}
		if needsOutline {
			addTo(&r.Outline, as, object.outline)
		}
	}
	p.summaries, p.findings = nil, nil
}

func addTo(change *validate.Change, as role, object *manifest.Object) {
	list := []*[]*manifest.Object{applied: &change.New, unlisted: &change.Unlisted, old: &change.Old}[as]
	*list = append(*list, object)
}

func readFile(ctx context.Context, file string, stdin io.Reader, budget *yamldoc.Budget) (pieces []*piece, _ error) {
	read := func() ([]byte, error) { return fileset.ReadFile(file) }
	if file == "-" && stdin != nil {
		file, read = "stdin", func() ([]byte, error) { return fileset.ReadAll(file, stdin) }
	}
	data, err := syncx.Await(ctx, read)
	if err == nil {
		data, err = fileset.DecodeSource(file, data)
	}
	if err != nil {
		return nil, err
	}
	offset := 0
	for _, text := range split(data) {
		p := &piece{file: file, text: bytes.Clone(s2.EncodeBetter(nil, text)), size: len(text), offset: offset}
		if err := p.summarize(text, budget); err != nil {
			return nil, err
		}
		pieces, offset = append(pieces, p), offset+bytes.Count(text, []byte("\n"))
	}
	return pieces, ctx.Err()
}

var (
	documentStart = regexp.MustCompile(`(?m)^---(\s|$)`)
	directive     = regexp.MustCompile(`(?m)^%`)
)

// split cuts a large file before each document. A directive belongs to the document after it, so a file with one stays whole.
func split(text []byte) (pieces [][]byte) {
	if len(text) <= batchSize || directive.Match(text) {
		return [][]byte{text}
	}
	start := 0
	for _, match := range documentStart.FindAllIndex(text, -1) {
		if match[0] > start {
			pieces, start = append(pieces, text[start:match[0]]), match[0]
		}
	}
	return append(pieces, text[start:])
}

// summarize reads the piece for the first time, and notes what is wrong with it as a file.
func (p *piece) summarize(text []byte, budget *yamldoc.Budget) error {
	roots, err := yamldoc.Parse(p.file, p.offset, text)
	if err == nil {
		err = budget.Spend(p.file, roots)
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(roots, isEncryptedWhole) {
		p.findings = append(p.findings, validate.Finding{
			Level: validate.Error, Rule: validate.RuleMetadata, Place: p.file,
			Message: "SOPS has encrypted the kind or the name too, so Flux cannot apply the file",
			Fix:     "decrypt it, and encrypt it again with encrypted_regex: ^(data|stringData)$ in .sops.yaml",
		})
	}
	objects, err := p.objectsIn(roots, func(key *yaml.Node) {
		p.findings = append(p.findings, validate.Finding{
			Level: validate.Error, Rule: validate.RuleDuplicate, Place: fmt.Sprintf("%s:%d", p.file, key.Line),
			Message: fmt.Sprintf("duplicate key %q; is a --- missing?", key.Value),
		})
	})
	if slices.ContainsFunc(objects, validate.IsEncrypted) {
		p.findings = append(p.findings, note(p.file, "the file is encrypted with SOPS, so it was not checked"))
	}
	for _, object := range objects {
		p.describe(object)
	}
	slices.Sort(p.mentions)
	p.mentions = slices.Clone(slices.Compact(p.mentions))
	return err
}

func (p *piece) objectsIn(roots []*yaml.Node, duplicate func(*yaml.Node)) ([]*manifest.Object, error) {
	objects, err := manifest.FromNodes(p.file, slices.DeleteFunc(roots, isEncryptedWhole), duplicate)
	return slices.DeleteFunc(objects, func(object *manifest.Object) bool {
		return object.GroupKind().Group == "kustomize.config.k8s.io"
	}), err
}

// addTo parses the piece again, and adds its objects to a change.
func (p *piece) addTo(change *validate.Change) error {
	text, err := s2.Decode(nil, p.text)
	if err != nil {
		return err
	}
	roots, err := yamldoc.Parse(p.file, p.offset, text)
	if err != nil {
		return err
	}
	objects, err := p.objectsIn(roots, nil)
	for i, object := range objects {
		if !p.isCopy[i] {
			addTo(change, p.role, object)
		}
	}
	return err
}

func note(file, text string) validate.Finding {
	return validate.Finding{Level: validate.Note, Rule: validate.RuleUnchecked, Place: file, Message: text}
}

// isEncryptedWhole reports whether SOPS has encrypted what identifies an object. In its binary format there is no kind at all.
func isEncryptedWhole(root *yaml.Node) bool {
	if yamldoc.Text(yamldoc.Field(root, "sops"), "mac") == "" {
		return false
	}
	kind, metadata := yamldoc.Text(root, "kind"), yamldoc.Field(root, "metadata")
	identity := []string{kind, yamldoc.Text(root, "apiVersion"), yamldoc.Text(metadata, "name"), yamldoc.Text(metadata, "namespace")}
	return kind == "" || slices.ContainsFunc(identity, func(text string) bool { return strings.HasPrefix(text, "ENC[") })
}
