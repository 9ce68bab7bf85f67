// Package secret finds secrets in text by their look, and hashes them so that they cannot be guessed quickly.
package secret

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// SOPSMark starts each value that SOPS has encrypted, in all of its formats.
const SOPSMark = "ENC[AES256_GCM,"

// ending ends the name of a field or a flag that holds a secret, and not one that only speaks of it.
const ending = `(?:passwd|password|passphrase|_pass|authtok|token|secret|private[-_]?key|key-data|(?:api|access|account|secret)[-_]?key)`

var (
	field = regexp.MustCompile(`(?i)` + ending + `$`)
	// pair matches a secret's name and value among flags, and in YAML, JSON, TOML and env files. Each alternative has one group.
	pair = regexp.MustCompile(`(?i)` + ending + `(?:["']?(?: *= *|: +)|":)(?:"((?:\\.|[^"\\\n])+)"|'([^'\n]+)'|([^\s;,"'{}\[\]|>=]+)|` +
		`[|>][-+]?\n\s*(\S+))|--[\w-]*` + ending + ` +([^\s-]\S*)|` +
		`authorization["']? *[:=] *["']?(?:basic|bearer) +([^\s"']+)|\bauth(?:": *| *= *)"([^"]+)"|` +
		// These are a netrc, curl, XML, and a signed address.
		`\blogin +\S+ +password +(\S+)|\bcurl\b.* (?:-u|--user)[ =]["']?[^\s:]+:([^\s"']+)|<` + ending + `>([^<]+)</|[?&]sig=([^\s&"']+)`)
	// words has a part of each name in pair. Most lines have none, and a search for these is far quicker.
	words = []string{
		"pass", "token", "secret", "private", "key-data", "apikey", "api_key", "api-key", "access", "accountkey", "account_key",
		"account-key", "basic", "bearer", `auth"`, "auth ", "auth=", "authtok", "curl", "sig=",
	}
	// pointer matches a value that only says where a secret is: a variable, a command, a placeholder, a path, NAMESPACE/NAME,
	// or a source in nsswitch.conf.
	pointer = regexp.MustCompile(`^(?:\$[({].*|\$|\$[A-Z_][A-Z0-9_]*|\x60.*|\{\{.*|__\w+__|<[\w -]+>|` +
		`(?:/[\w.-]+){2,}|[a-z][a-z-]*/[a-z][a-z.-]*|files|compat|sss|db)$`)
	// userinfo matches the user and password of an address, which may lack its scheme.
	userinfo   = regexp.MustCompile(`(?:://([^/@:\s]*):(\S+)|^([^/@:\s]+):([^/\s]+))@([\w.\[-]+)`)
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----` +
		`(?:\s|\\[nr]|[\w-]+: .*)*[A-Za-z0-9+/]{4}|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1`)
)

// IsField reports whether the name of a field or a flag says that it holds a secret.
func IsField(name string) bool { return field.MatchString(name) }

// HoldsPrivateKey reports whether text holds a private key, and not only the words that begin one.
func HoldsPrivateKey(text string) bool {
	mayHold := strings.Contains(text, "PRIVATE KEY") || strings.Contains(text, "PuTTY-") || strings.Contains(text, "AGE-SECRET-")
	return mayHold && privateKey.MatchString(text)
}

// IsEmptyOrSwitch reports whether text is empty or a switch, as in USE_TOKEN=true, and so holds no secret.
func IsEmptyOrSwitch(text string) bool {
	text = strings.TrimSpace(text)
	return len(text) <= len("false") &&
		slices.Contains([]string{"", "true", "false", "yes", "no", "y", "n", "on", "off", "null", "~", "[]", "{}"}, strings.ToLower(text))
}

// In returns the secrets in a text: those of InAddresses, and those of InContent.
func In(text string) []string { return append(InAddresses(text), InContent(text)...) }

// InAddresses returns the password of each address in a text, and the login as its reader decodes it.
func InAddresses(text string) (found []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	for _, match := range userinfo.FindAllStringSubmatch(text, -1) {
		// An image may be NAME:TAG@DIGEST.
		if user, password := match[1]+match[3], match[2]+match[4]; match[5] != "sha256" && !pointer.MatchString(password) {
			decoded, _ := url.PathUnescape(user + ":" + password) // one that is no URL is not decoded by its reader either
			found = append(found, password, decoded)
		}
	}
	return slices.DeleteFunc(found, IsEmptyOrSwitch)
}

// InContent returns the value of each flag or field in a text that has a secret's name. If the text holds a private key or
// the manifest of a Secret, or is the base64 of one that holds a secret, it also returns the whole text.
func InContent(text string) (found []string) {
	if decoded := Decode(text); HoldsPrivateKey(text) || holdsSecretObject(text) || decoded != "" && len(In(decoded)) > 0 {
		found = append(found, text)
	}
	for start := 0; start < len(text); {
		line, rest, _ := strings.Cut(text[start:], "\n")
		lower, end := strings.ToLower(line), start+len(line)
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) }) {
			// The value of a block scalar is on the next line.
			if next, _, _ := strings.Cut(rest, "\n"); strings.ContainsAny(line[max(0, len(line)-2):], "|>") {
				line += "\n" + next
			}
			found = append(found, inPairs(line)...)
		}
		start = end + 1
	}
	return found
}

func inPairs(text string) (found []string) {
	for _, match := range pair.FindAllStringSubmatch(text, -1) {
		if value := strings.Join(match[1:], ""); !IsEmptyOrSwitch(value) && !pointer.MatchString(value) {
			found = append(found, value)
		}
	}
	return found
}

// An object is as much of a manifest as tells a Secret with content.
type object struct {
	Kind       string               `yaml:"kind"`
	Data       map[string]yaml.Node `yaml:"data"`
	StringData map[string]yaml.Node `yaml:"stringData"`
	Items      []object             `yaml:"items"`
}

func (o object) isSecret() bool {
	hasContent := func(entries map[string]yaml.Node) bool {
		for _, entry := range entries {
			if !IsEmptyOrSwitch(entry.Value) {
				return true
			}
		}
		return false
	}
	return o.Kind == "Secret" && (hasContent(o.Data) || hasContent(o.StringData)) || slices.ContainsFunc(o.Items, object.isSecret)
}

var secretKind = regexp.MustCompile(`kind["']?: *["']?Secret\b`)

func holdsSecretObject(text string) bool {
	for document := range strings.SplitSeq(text, "\n---") {
		var found object
		if strings.Contains(document, "Secret") && secretKind.MatchString(document) {
			_ = yaml.Unmarshal([]byte(document), &found) // what is not YAML is no manifest
		}
		if found.isSecret() {
			return true
		}
	}
	return false
}

// maxDecoded bounds what Decode unpacks. A node's files are far smaller.
const maxDecoded = 4 << 20

// Decode returns the text that is encoded as a node's file may be, in base64 with or without gzip, or else "".
func Decode(text string) string {
	data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil {
		return ""
	}
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return ""
		}
		data, _ = io.ReadAll(io.LimitReader(unzipped, maxDecoded)) // what came before a fault can hold a secret too
	}
	if !utf8.Valid(data) {
		return ""
	}
	return string(data)
}
