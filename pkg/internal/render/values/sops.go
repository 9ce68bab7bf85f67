package values

import (
	"bytes"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
)

// CheckDecrypted refuses text of any format that SOPS has encrypted. A comment may speak of such a value.
func CheckDecrypted(file string, text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if code, _, _ := bytes.Cut(line, []byte("#")); bytes.Contains(code, []byte(secret.SOPSMark)) {
			return encryptedError(file, number)
		}
	}
	return nil
}

// checkDecryptedNode is CheckDecrypted for one map of a file that may hold others.
func checkDecryptedNode(file string, root *yaml.Node) (err error) {
	yamldoc.Walk(root, func(node *yaml.Node) {
		if err == nil && strings.HasPrefix(node.Value, secret.SOPSMark) {
			err = encryptedError(file, node.Line)
		}
	})
	return err
}

func encryptedError(file string, line int) error {
	return fmt.Errorf("%s:%d: the value is encrypted with SOPS; decrypt the file first, with `sops decrypt`", file, line)
}
