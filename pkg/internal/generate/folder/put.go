package folder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// read returns a present file's text, or nil. Git may check files out with other line ends.
func (f *Folder) read(relative string) ([]byte, error) {
	data, err := os.ReadFile(f.path(relative))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return fileset.DecodeSource(f.path(relative), data)
}

// content returns the text of a file of some documents, all of which have theirs.
func content(documents []document) []byte {
	texts := make([][]byte, len(documents))
	for i, d := range documents {
		texts[i] = d.text
	}
	return bytes.Join(texts, []byte("---\n"))
}

// putDraft stages a file whose documents all have their text.
func (f *Folder) putDraft(ctx context.Context, d draft) (File, error) {
	data, private := content(d.documents), slices.ContainsFunc(d.documents, func(d document) bool { return d.private })
	present, err := f.claim(d.entry, f.withHeader(data))
	switch {
	case err != nil:
		return File{}, err
	case d.holdsSecrets():
		return f.putSecrets(ctx, d.entry, data, present)
	case isEncrypted(present) && f.Check:
		f.warnOfUncompared(d.Path)
		return f.keep(d.entry), nil
	case isEncrypted(present):
		return File{}, fmt.Errorf("%s is encrypted, and would become plain text; decrypt it, and keep the Secrets in files of their own",
			f.path(d.Path))
	}
	return f.put(d.entry, f.withHeader(data), present, private)
}

func (f *Folder) withHeader(data []byte) []byte {
	if f.Layout == GitOps {
		return append([]byte(header), data...)
	}
	return data
}

func (f *Folder) warnOfUncompared(relative string) {
	f.Notify.Warnf("%s%s is encrypted, so it was not compared", message.NotePrefix, f.path(relative))
}

// claim returns what a file holds now, and refuses it if it is someone else's. One that the index lacks and that has the
// wanted content is from a run that was killed.
func (f *Folder) claim(e entry, wanted []byte) (present []byte, err error) {
	f.mu.Lock()
	other, isTaken := f.next[e.Path]
	f.next[e.Path] = e
	f.mu.Unlock()
	earlier, isOwn := f.old[e.Path]
	// A cluster NAME.secrets collides with the Secrets of NAME. The caller reports two clusters of one name.
	if isTaken && other.Cluster != e.Cluster || isOwn && earlier.Cluster != e.Cluster {
		return nil, fmt.Errorf("two clusters would write %s; rename one", f.path(e.Path))
	}
	if err := f.Inputs.CheckOutput(f.path(e.Path)); err != nil {
		return nil, err
	}
	if present, err = f.read(e.Path); err == nil && !isOwn && len(present) > 0 && !bytes.Equal(present, wanted) {
		err = fmt.Errorf("%s is not lcm's, so it is left as it is; move it away, or use another folder", f.path(e.Path))
	}
	return present, err
}

// keep enters a file into the index as it is.
func (f *Folder) keep(e entry) File {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.next[e.Path] = e
	return File{Name: e.Cluster, Namespace: e.namespace(), Path: f.path(e.Path)}
}

func (f *Folder) put(e entry, data, present []byte, private bool) (file File, err error) {
	file = f.keep(e)
	if f.Check {
		file.Changed = !bytes.Equal(present, data)
		return file, nil
	}
	file.Changed, err = f.stage.Put(filepath.FromSlash(e.Path), data, private)
	return file, err
}
