package resolve

import (
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// incomplete returns the contents of the bundle and its bases whose files could not be listed.
func (b *Bundle) incomplete(ctx context.Context) ([]*fetch.Content, error) {
	return b.unlisted.Get(struct{}{}, func() ([]*fetch.Content, error) {
		_, chain, err := b.Bases(ctx, Remote)
		contents := []*fetch.Content{b.content}
		for _, request := range chain {
			content, _ := b.Fetcher.Open(ctx, request) // Bases has opened it
			contents = append(contents, content)
		}
		return slices.DeleteFunc(contents, func(content *fetch.Content) bool { return content.Incomplete == nil }), err
	})
}

// Seek returns the files of the bundle and its bases. Where a rate limit kept a release from being listed,
// it asks for the named files one by one, so that they are among the result if they exist.
func (b *Bundle) Seek(ctx context.Context, names ...string) (fileset.Set, error) {
	files, err := b.Files(ctx, Remote)
	if err != nil {
		return nil, err
	}
	contents, err := b.incomplete(ctx)
	for _, content := range contents {
		more, err := content.Seek(names...)
		if err != nil {
			return nil, b.Wrap(err)
		}
		files = files.Over(more)
	}
	return files, err
}

// WholeFiles returns all files of the bundle and its bases, or fails.
func (b *Bundle) WholeFiles(ctx context.Context) (fileset.Set, error) {
	contents, err := b.incomplete(ctx)
	if err != nil {
		return nil, err
	}
	if len(contents) > 0 {
		return nil, b.Wrap(contents[0].Incomplete)
	}
	return b.Files(ctx, Remote)
}
