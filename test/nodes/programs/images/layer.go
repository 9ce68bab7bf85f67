package main

import (
	"archive/tar"
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// A file has content, or is a symbolic link.
type file struct {
	content []byte
	link    string
}

// files maps absolute paths to the files of a layer.
type files map[string]file

func ingredient(name string) file {
	return file{content: must(os.ReadFile(filepath.Join(*ingredients, name)))}
}

// inDebian runs a command in the nodes' root folder, where absolute links lead to the right files.
func inDebian(command ...string) []byte {
	cmd := exec.Command("chroot", append([]string{filepath.Join(*ingredients, "rootfs")}, command...)...)
	cmd.Stderr = os.Stderr
	return must(cmd.Output())
}

var loadedLibrary = regexp.MustCompile(`(/\S+) \(0x`)

// debian returns programs or libraries of the nodes' root folder, with the libraries that they load.
func debian(paths ...string) files {
	needed := slices.Clone(paths)
	for _, match := range loadedLibrary.FindAllSubmatch(inDebian(append([]string{"ldd"}, paths...)...), -1) {
		needed = append(needed, string(match[1]))
	}
	slices.Sort(needed)
	found := files{}
	for _, name := range slices.Compact(needed) {
		found[name] = file{content: inDebian("cat", name)}
	}
	return found
}

func (f files) with(name string, added file) files {
	f[name] = added
	return f
}

// withDebianFolder adds the files and links that are directly in a folder of the nodes' root.
func (f files) withDebianFolder(folder string) files {
	source := filepath.Join(*ingredients, "rootfs", folder)
	for _, entry := range must(os.ReadDir(source)) {
		if entry.Type() == os.ModeSymlink {
			f[path.Join(folder, entry.Name())] = file{link: must(os.Readlink(filepath.Join(source, entry.Name())))}
		} else {
			f[path.Join(folder, entry.Name())] = ingredient(filepath.Join("rootfs", folder, entry.Name()))
		}
	}
	return f
}

// layer leaves the files uncompressed, since they never leave the machine. Each layer also has a /tmp.
func (f files) layer() v1.Layer {
	folders, size := map[string]int64{"/tmp": 0o1777}, 0
	for name, file := range f {
		size += len(file.content)
		for folder := path.Dir(name); folder != "/"; folder = path.Dir(folder) {
			folders[folder] = 0o755
		}
	}
	archive := bytes.NewBuffer(make([]byte, 0, size+1<<20))
	writer := tar.NewWriter(archive)
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		check(writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name[1:] + "/", Mode: folders[name]}))
	}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: name[1:], Mode: 0o755, Size: int64(len(f[name].content))}
		if f[name].link != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, f[name].link
		}
		check(writer.WriteHeader(header))
		must(writer.Write(f[name].content))
	}
	check(writer.Close())
	return static.NewLayer(archive.Bytes(), types.OCIUncompressedLayer)
}
