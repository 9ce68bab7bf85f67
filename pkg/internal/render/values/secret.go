package values

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// secretEnding ends the name of a field or a flag that holds a secret, and not one that only speaks of it.
const secretEnding = `(?:passwd|password|passphrase|token|secret|private[-_]?key|key-data|(?:api|access)[-_]?key)`

var (
	secretField = regexp.MustCompile(`(?i)` + secretEnding + `$`)
	// secretPair matches a secret's name and value among flags, in YAML and in JSON.
	secretPair = regexp.MustCompile(`(?i)` + secretEnding + `(?:(?:=|: +)["']?([^\s;,"'{}\[\]|>]+)|": *"((?:\\.|[^"\\])+)"|": *(\d+))|` +
		`--[\w-]*` + secretEnding + ` +([^\s-]\S*)`)
	// userinfo matches the user and password of an address, which may lack its scheme.
	userinfo   = regexp.MustCompile(`(?:://([^/@:\s]*):(\S+)|^([^/@:\s]+):([^/\s]+))@([\w.\[-]+)`)
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----` +
		`(?:\s|\\[nr]|[\w-]+: .*)*[A-Za-z0-9+/]{4}|PuTTY-User-Key-File-\d`)
	publicKeyName = regexp.MustCompile(`(?i)PUB(LIC)?_?KEY|AUTHORIZED_?KEY`)
)

// The parts of a variable's name that tell whether it holds a secret. A regular expression is too slow for a fleet.
var (
	secretWords = []string{
		"PASSW", "PASSPHRASE", "SECRET", "TOKEN", "CREDENTIAL", "B64", "BASE64",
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
	return slices.ContainsFunc(secretWords, has) || slices.ContainsFunc(secretSuffixes, endsIn)
}

// IsSecretField is IsSecret for the name of a field or a flag.
func IsSecretField(name string) bool { return secretField.MatchString(name) }

// HoldsPrivateKey reports whether text holds a private key, and not only the words that begin one.
func HoldsPrivateKey(text string) bool {
	return (strings.Contains(text, "PRIVATE KEY") || strings.Contains(text, "PuTTY-")) && privateKey.MatchString(text)
}

// ownTokens lists the variables that hold the tokens with which lcm reads releases.
var ownTokens = []string{"GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_ACCESS_TOKEN", "GITLAB_TOKEN"}

func isOwnToken(name string) bool { return slices.Contains(ownTokens, strings.ToUpper(name)) }

// isEmptyOrSwitch reports whether text is empty or a switch, as in USE_TOKEN=true, and so holds no secret.
func isEmptyOrSwitch(text string) bool {
	plain := yamldoc.Plain(strings.TrimSpace(text))
	_, isSwitch := plain.(bool)
	return isSwitch || plain == nil || text == "[]" || text == "{}"
}

// Secrets returns the parts of a value that are secret. Messages, file modes, requests and warnings all go by it.
func (v Value) Secrets() (secrets []string) {
	if IsSecret(v.Key) && !isEmptyOrSwitch(v.Text) || HoldsPrivateKey(v.Text) || strings.HasPrefix(v.Text, "<encoded:") {
		secrets = append(secrets, v.Text)
	}
	if !strings.ContainsAny(v.Text, ":= ") {
		return secrets
	}
	for _, match := range userinfo.FindAllStringSubmatch(v.Text, -1) {
		// An image may be NAME:TAG@DIGEST.
		if user, password := match[1]+match[3], match[2]+match[4]; match[5] != "sha256" {
			decoded, _ := url.PathUnescape(user + ":" + password) // one that is no URL is not decoded by its reader either
			secrets = append(secrets, password, decoded)
		}
	}
	for _, match := range secretPair.FindAllStringSubmatch(v.Text, -1) {
		secrets = append(secrets, strings.Join(match[1:], ""))
	}
	return slices.DeleteFunc(secrets, isEmptyOrSwitch)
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
	for _, secret := range value.Secrets() {
		s.notify.Hide(secret)
		// A template gets such a value as a list or a map.
		if !strings.ContainsAny(secret, "[{\n") {
			continue
		}
		if root := AsYAML(secret); root != nil {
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
		if strings.Contains(value.Text+string(decoded), "PRIVATE KEY-----") || HoldsPrivateKey(value.Text+string(decoded)) {
			reason := fmt.Errorf("%s holds a private key; give the public one, whose file usually ends in .pub", value.Key)
			err = errors.Join(err, Bad(value.Key, value.Source, reason))
		}
	}
	return err
}
