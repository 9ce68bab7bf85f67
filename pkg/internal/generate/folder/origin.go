package folder

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Origin names a fleet's file where there is no folder to name it from, as on a management cluster. It is "" for a pipe.
//
//	the file is                              its name
//	in a Git checkout with a remote origin   REPOSITORY:PATH, with the last part of the remote's address and the path from the top
//	in another Git checkout                  that path
//	elsewhere                                its absolute path
func Origin(file string) string {
	if file == "" || isPipe(file) {
		return ""
	}
	file, err := located(file)
	if err != nil {
		return ""
	}
	for top, below := filepath.Dir(file), ""; top != below; top, below = filepath.Dir(top), top {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			relative, _ := filepath.Rel(top, file) // top is one of its parents
			return strings.TrimPrefix(repositoryName(top)+":"+filepath.ToSlash(relative), ":")
		}
	}
	return filepath.ToSlash(file)
}

// remoteName matches the last part of the remote's address, which is the same over SSH and HTTPS and holds no credential.
var remoteName = regexp.MustCompile(`(?m)^\[remote "origin"\][^\[]*?^\s*url\s*=.*[/:]([\w.-]+?)(?:\.git)?/?\s*$`)

func repositoryName(top string) string {
	dir := filepath.Join(top, ".git")
	// A submodule or a worktree has a file that names its folder, and that of a worktree names the main one.
	for _, pointer := range []string{"", "commondir"} {
		data, err := os.ReadFile(filepath.Join(dir, pointer))
		if err != nil {
			continue
		}
		from := filepath.Dir(filepath.Join(dir, pointer))
		if dir = strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:")); !filepath.IsAbs(dir) {
			dir = filepath.Join(from, dir)
		}
	}
	config, _ := os.ReadFile(filepath.Join(dir, "config")) // without it there is no remote
	if match := remoteName.FindSubmatch(config); match != nil {
		return string(match[1])
	}
	return ""
}
