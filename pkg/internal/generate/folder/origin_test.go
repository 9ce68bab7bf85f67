package folder

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOrigin(t *testing.T) {
	t.Parallel()
	remote := func(url string) string {
		return "[remote \"fork\"]\n\turl = host:other\n[remote \"origin\"]\n\turl = " + url + "\n\tfetch = +refs/*:refs/*\n"
	}
	const named = "shop:prod/fleet.yaml"
	tests := []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"no remote", map[string]string{"work/.git/config": "[core]\n"}, "prod/fleet.yaml"},
		{"SSH", map[string]string{"work/.git/config": remote("git@git.example:acme/shop.git")}, named},
		{"HTTPS with a token", map[string]string{"work/.git/config": remote("https://ci:token@git.example/acme/shop/")}, named},
		{"worktree", map[string]string{
			"work/.git": "gitdir: ../main/.git/worktrees/work\n", "main/.git/worktrees/work/commondir": "../..\n",
			"main/.git/config": remote("git.example:shop"),
		}, named},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			test.files["work/prod/fleet.yaml"] = "[]"
			for name, content := range test.files {
				file := filepath.Join(dir, name)
				if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
					t.Fatal(err)
				}
			}
			if got := Origin(filepath.Join(dir, "work/prod/fleet.yaml")); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
	if got := Origin("/dev/stdin"); got != "" {
		t.Errorf("a pipe is named %q", got)
	}
}
