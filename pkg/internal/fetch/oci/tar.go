package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// An image layer deletes a file of an earlier one by a name with this prefix.
const (
	whiteout       = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
)

// OpenArchive returns a reader if data is a tar or tar+gzip archive.
func OpenArchive(data []byte) (*tar.Reader, bool) {
	open := func() *tar.Reader {
		if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			// Headers take room too, so this bounds an archive of nothing but headers.
			return tar.NewReader(io.LimitReader(unzipped, 2*fileset.MaxSize))
		}
		return tar.NewReader(bytes.NewReader(data))
	}
	_, err := open().Next()
	isArchive := err == nil || errors.Is(err, tar.ErrInsecurePath) || errors.Is(err, io.EOF) && len(data) > 0
	return open(), isArchive
}

// An unpacker gathers the files of an image in memory; nothing from an archive touches the disk.
type unpacker struct {
	files  fileset.Set
	budget fileset.Budget
}

// checkEntry returns the clean name of a file, and counts it against the limits.
func (u *unpacker) checkEntry(name string, size int64) (string, error) {
	cleaned, err := fileset.Clean(name)
	if err != nil {
		return "", err
	}
	if cleaned == "." {
		return "", fmt.Errorf("path %q is not a file's name", name)
	}
	return cleaned, u.budget.Spend(cleaned, size)
}

func (u *unpacker) unpack(archive *tar.Reader) error {
	added := fileset.Set{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			maps.Copy(u.files, added)
			return nil
		}
		if err != nil {
			return fmt.Errorf("damaged archive: %w", err)
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
		case tar.TypeDir:
			_, err = fileset.Clean(strings.TrimLeft(header.Name, "/"))
		case tar.TypeReg:
			err = u.add(added, header, archive)
		case tar.TypeSymlink, tar.TypeLink:
			err = fmt.Errorf("%q is a link, which a bundle cannot hold", header.Name)
		default:
			err = fmt.Errorf("%q is not a regular file", header.Name)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) add(added fileset.Set, header *tar.Header, body io.Reader) error {
	name, err := u.checkEntry(header.Name, header.Size)
	if err != nil {
		return err
	}
	dir, base := path.Split(name)
	if deleted, ok := strings.CutPrefix(base, whiteout); ok {
		if base != opaqueWhiteout {
			delete(u.files, dir+deleted)
			dir += deleted + "/"
		}
		maps.DeleteFunc(u.files, func(name string, _ fileset.File) bool { return strings.HasPrefix(name, dir) })
	}
	if fileset.Hidden(name) {
		return nil
	}
	data := make([]byte, header.Size)
	if _, err := io.ReadFull(body, data); err != nil {
		return fmt.Errorf("damaged archive: %s: %w", name, err)
	}
	added[name] = fileset.Bytes(data)
	return nil
}
