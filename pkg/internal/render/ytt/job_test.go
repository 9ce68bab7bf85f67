package ytt

import (
	"os"
	"strings"
	"testing"
)

func TestLibraryVersionIsTheLinkedOne(t *testing.T) {
	module, err := os.ReadFile("../../../../go.mod")
	if err != nil || !strings.Contains(string(module), "carvel.dev/ytt v"+libraryVersion+"\n") {
		t.Errorf("go.mod does not require ytt %s (%v)", libraryVersion, err)
	}
}
