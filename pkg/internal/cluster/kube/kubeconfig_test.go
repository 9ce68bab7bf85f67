package kube

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

func TestExportKubeconfig(t *testing.T) {
	config := func(name string) string {
		return fmt.Sprintf("apiVersion: v1\nkind: Config\ncurrent-context: %s\n"+
			"contexts: [{name: %[1]s, context: {cluster: %[1]s, user: %[1]s}}]\n"+
			"clusters: [{name: %[1]s, cluster: {server: 'https://%[1]s'}}]\nusers: [{name: %[1]s, user: {token: t}}]\n", name)
	}
	for present, want := range map[string]string{
		"": "new 1", "\n": "new 1", config("old"): "old 2", "\ufeff" + config("old"): "old 2", config("new"): "new 1",
		"CLUSTER_NAME: demo\n": "refused", "clusters: [": "refused",
	} {
		file := filepath.Join(t.TempDir(), "config")
		if err := os.WriteFile(file, []byte(present), 0o644); err != nil {
			t.Fatal(err)
		}
		got := "refused"
		err := ExportKubeconfig(t.Context(), []byte(config("new")), file, &message.Notifier{})
		data, _ := os.ReadFile(file) // it was just written
		if merged, loadErr := clientcmd.Load(data); err == nil && loadErr == nil {
			got = fmt.Sprint(merged.CurrentContext, " ", len(merged.Clusters))
		} else if string(data) != present {
			got = "damaged"
		}
		if got != want {
			t.Errorf("%q: got %s, %v", present, got, err)
		}
	}
}
