package values

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
)

var (
	publicKeyName = regexp.MustCompile(`(?i)PUB(LIC)?_?KEY|AUTHORIZED_?KEY`)
	// certificateName is that of a CA or a certificate, and not of its key.
	certificateName = regexp.MustCompile(`(^|_)(CA|CA_?CERTS?|CERTS?|CERTIFICATES?)_(BUNDLE_|DATA_)?(B64|BASE64)$`)
)

// The parts of a variable's name that tell whether it holds a secret. A regular expression is too slow for a fleet.
var (
	secretWords = []string{
		"PASSW", "PASSPHRASE", "SECRET", "TOKEN", "CREDENTIAL",
		"PRIVATEKEY", "PRIVATE_KEY", "APIKEY", "API_KEY", "ACCESSKEY", "ACCESS_KEY", "ENCRYPTIONKEY", "ENCRYPTION_KEY",
	}
	secretSuffixes = []string{"PASS", "_PWD"}
	publicSuffixes = []string{"_NAME", "_NAMESPACE", "_KIND", "_TYPE"}
)

// IsSecret reports whether a variable's name says that it holds a secret.
func IsSecret(name string) bool {
	name = strings.ToUpper(name)
	has := func(word string) bool { return strings.Contains(name, word) }
	endsIn := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	if slices.ContainsFunc(publicSuffixes, endsIn) {
		return false
	}
	if slices.ContainsFunc(secretWords, has) || slices.ContainsFunc(secretSuffixes, endsIn) {
		return true
	}
	return (has("B64") || has("BASE64")) && !publicKeyName.MatchString(name) && !certificateName.MatchString(name)
}

// ownTokens lists the variables that hold the tokens with which lcm reads releases.
var ownTokens = []string{"GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_ACCESS_TOKEN", "GITLAB_TOKEN"}

func isOwnToken(name string) bool { return slices.Contains(ownTokens, strings.ToUpper(name)) }

// Secrets returns the parts of a value that are secret. Messages, file modes, requests and warnings all go by it.
func (v Value) Secrets() (secrets []string) {
	if IsSecret(v.Key) && !secret.IsEmptyOrSwitch(v.Text) || strings.HasPrefix(v.Text, "<encoded:") {
		secrets = append(secrets, v.Text)
	}
	secrets = append(secrets, secret.In(v.Text)...)
	if text := strings.TrimSpace(v.Text); v.Structured || collection.MatchString(text[:min(len(text), 200)]) {
		secrets = append(secrets, secretsInItems(AsYAML(text))...)
	}
	return secrets
}

// collection matches the start of a list or a map that was given as text.
var collection = regexp.MustCompile(`^(?:#.*\s*|---\s*)*(?:[\[{]|-\s)`)

// secretsInItems returns the secrets that quotes and escapes keep from being seen in the text of a list or a map, and the
// content of each entry that says secret: true.
func secretsInItems(root *yaml.Node) (secrets []string) {
	if root == nil {
		return nil
	}
	yamldoc.Walk(root, func(node *yaml.Node) {
		switch node.Kind {
		case yaml.ScalarNode:
			secrets = append(secrets, secret.In(node.Value)...)
		case yaml.MappingNode:
			if content := yamldoc.Text(node, "content"); content != "" && yamldoc.Plain(yamldoc.Text(node, "secret")) == true {
				secrets = append(secrets, content)
			}
		}
	})
	return secrets
}

// HoldsSecret reports whether a part of the value is secret.
func (v Value) HoldsSecret() bool { return len(v.Secrets()) > 0 }

// HoldsSecret reports whether any of the layer's values holds a secret.
func (l Layer) HoldsSecret() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l)), func(value *Value) bool { return value != nil && value.HoldsSecret() })
}

// Hide keeps a value out of messages that turns out to be a secret, whatever its name.
func (s *Set) Hide(text string) { s.notify.Hide(text) }

func (s *Set) hide(value *Value) {
	if value == nil {
		return
	}
	for _, text := range value.Secrets() {
		s.notify.Hide(text)
		// A template gets such a value as a list or a map.
		if !strings.ContainsAny(text, "[{\n") {
			continue
		}
		if root := AsYAML(text); root != nil {
			s.hideItems(root)
		}
	}
}

func (s *Set) hideItems(node *yaml.Node) {
	s.notify.HidePiece(node.Value)
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			s.hideItems(child)
		}
	}
}

// CheckKeys refuses a private key among the values that were read as public ones.
func (s *Set) CheckKeys() (err error) {
	used := s.Used()
	for _, name := range slices.Sorted(maps.Keys(used)) {
		isPublic := publicKeyName.MatchString(name) || strings.HasSuffix(name, "SSH_KEY") || strings.HasSuffix(name, "SSH_KEYS")
		if !isPublic {
			continue
		}
		value := used[name]
		decoded, _ := base64.StdEncoding.DecodeString(value.Text) // most are not in base64
		if strings.Contains(value.Text+string(decoded), "PRIVATE KEY-----") || secret.HoldsPrivateKey(value.Text+string(decoded)) {
			reason := fmt.Errorf("%s holds a private key; give the public one, whose file usually ends in .pub", value.Key)
			err = errors.Join(err, Bad(value.Key, value.Source, reason))
		}
	}
	return err
}
