package boot

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// An unquoted is a value that the bootstrap controller writes into cloud-config as it is.
type unquoted struct {
	field, value string
	// alone is user data with nothing but this value, and at is where it then stands.
	alone cloudinit.BaseUserData
	at    string
}

var (
	// plainText matches what YAML reads as it is written.
	plainText  = regexp.MustCompile(`^[\w/$]([\w./@+=$,()-]|:\w| [\w(])*$`)
	jinjaTag   = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}`)
	goField    = regexp.MustCompile(`\{\{-? *[.$]`)
	sshKeyType = regexp.MustCompile(`(^|\s)(ssh-(rsa|dss|ed25519)|ecdsa-sha2-\S+) AAAA`)
)

// cloudConfig checks what the controller would write into a node's cloud-config.
func (c *checker) cloudConfig() {
	for _, u := range c.unquotedValues() {
		c.unquotedValue(u)
	}
	for i, file := range c.Config.Files {
		c.fileContent(fmt.Sprintf("files[%d].content", i), file)
	}
	for i, command := range c.Config.PreKubeadmCommands {
		c.jinja(fmt.Sprintf("preKubeadmCommands[%d]", i), command)
	}
	for i, command := range c.Config.PostKubeadmCommands {
		c.jinja(fmt.Sprintf("postKubeadmCommands[%d]", i), command)
	}
	for i, user := range c.Config.Users {
		for k, key := range user.SSHAuthorizedKeys {
			if !strings.Contains(strings.TrimSpace(key), "\n") && len(sshKeyType.FindAllString(key, 2)) > 1 {
				c.report(Likely, fmt.Sprintf("users[%d].sshAuthorizedKeys[%d]", i, k),
					"the node would take the second key as a comment of the first", "give each key an entry of its own")
			}
		}
	}
}

// unquotedValue renders a doubtful value by itself with the controller's code, so that a failure names its field.
func (c *checker) unquotedValue(u unquoted) {
	if u.value == "" || plainText.MatchString(u.value) {
		return
	}
	config, err := readBack(u.alone)
	read := manifest.Path(strings.Split(u.at, ".")).In(config)
	_, isMap := read.(map[string]any)
	text, isText := read.(string)
	fix := `put quotes inside the value, or write it on one line, with no sign at its start and no ": " or " #"`
	if len(sshKeyType.FindAllString(u.value, 2)) > 1 {
		fix = "give each key an entry of its own"
	}
	switch {
	case strings.Contains(u.value, "{%"):
	case err != nil:
		c.report(Certain, u.field, "the node would not start, since this is written unquoted and makes its cloud-config invalid YAML", fix)
	case strings.ContainsAny(u.value[:1], `"'[|>`):
		// The author has written YAML on purpose.
	case isMap, read == nil, isText && text != strings.TrimSpace(withoutJinja(u.value)):
		c.report(Likely, u.field, "this is written unquoted into cloud-config, where it would mean something else", fix)
	}
}

// isOdd reports whether a file may not fit a YAML block: its first line is indented, or it has a control character.
func isOdd(content string) bool {
	first := strings.TrimLeft(content, "\n")
	return strings.HasPrefix(first, " ") || strings.HasPrefix(first, "\t") || strings.ContainsFunc(content, func(r rune) bool {
		return unicode.IsControl(r) && r != '\t' && r != '\n' || r == '\u2028' || r == '\u2029'
	})
}

func (c *checker) fileContent(field string, file bootstrapv1.File) {
	if isOdd(file.Content) && !strings.Contains(file.Content, "{%") {
		alone := cloudinit.BaseUserData{AdditionalFiles: []bootstrapv1.File{{Path: "/a", Content: file.Content}}}
		if _, err := readBack(alone); err != nil {
			c.report(Certain, field, "the node would not start, since this content makes its cloud-config invalid YAML",
				"do not indent the first line and use no control characters, or use the encoding base64")
		}
	}
	if file.ContentFormat == bootstrapv1.FileContentFormatTemplate {
		return
	}
	c.jinja(field, file.Content)
	_, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(file.Content), ""), "="))
	if strings.HasSuffix(string(file.Encoding), "base64") && err != nil && !isFilledLater(file.Content) {
		c.report(Likely, field, "the node would get no usable file, since this is not base64", "encode it, or leave the encoding out")
	}
}

func withoutJinja(text string) string { return jinjaTag.ReplaceAllString(text, "value") }

func readBack(data cloudinit.BaseUserData) (config map[string]any, err error) {
	text, err := cloudinit.NewNode(&cloudinit.NodeInput{BaseUserData: data})
	if err == nil {
		err = yaml.Unmarshal([]byte(withoutJinja(string(text))), &config)
	}
	return config, err
}

// jinja finds text that cloud-init cannot render: the shell's length of a variable, and a Go template's field. Some providers run no
// Jinja, and some fill such fields in themselves.
func (c *checker) jinja(field, text string) {
	const fix = "put it between {% raw %} and {% endraw %}, or use the encoding base64 for a file"
	switch {
	case !strings.Contains(text, "{"), strings.Contains(text, "raw %}"), strings.Contains(text, "#}"):
	case strings.Contains(text, "${#"):
		c.report(Likely, field, "cloud-init reads this as a Jinja template, would fail on it, and would then skip the whole config", fix)
	case goField.MatchString(text):
		c.report(Unchecked, field, "unless the provider fills this in, cloud-init fails on it as a Jinja template", fix)
	}
}

func (c *checker) unquotedValues() (found []unquoted) {
	add := func(field, value, at string, alone cloudinit.BaseUserData) {
		found = append(found, unquoted{field: field, value: value, alone: alone, at: at})
	}
	for i, u := range c.Config.Users {
		user := func(field, value, key string, alone bootstrapv1.User) {
			if field != "name" {
				alone.Name = "a"
			}
			add(fmt.Sprintf("users[%d].%s", i, field), value, "users.0."+key, cloudinit.BaseUserData{Users: []bootstrapv1.User{alone}})
		}
		user("name", u.Name, "name", bootstrapv1.User{Name: u.Name})
		user("passwd", u.Passwd, "passwd", bootstrapv1.User{Passwd: u.Passwd})
		user("gecos", u.Gecos, "gecos", bootstrapv1.User{Gecos: u.Gecos})
		user("groups", u.Groups, "groups", bootstrapv1.User{Groups: u.Groups})
		user("homeDir", u.HomeDir, "homedir", bootstrapv1.User{HomeDir: u.HomeDir})
		user("shell", u.Shell, "shell", bootstrapv1.User{Shell: u.Shell})
		user("primaryGroup", u.PrimaryGroup, "primary_group", bootstrapv1.User{PrimaryGroup: u.PrimaryGroup})
		user("sudo", u.Sudo, "sudo", bootstrapv1.User{Sudo: u.Sudo})
		for k, key := range u.SSHAuthorizedKeys {
			user(fmt.Sprintf("sshAuthorizedKeys[%d]", k), key, "ssh_authorized_keys.0", bootstrapv1.User{SSHAuthorizedKeys: []string{key}})
		}
	}
	for i, f := range c.Config.Files {
		add(fmt.Sprintf("files[%d].path", i), f.Path, "write_files.0.path",
			cloudinit.BaseUserData{AdditionalFiles: []bootstrapv1.File{{Path: f.Path}}})
		add(fmt.Sprintf("files[%d].owner", i), f.Owner, "write_files.0.owner",
			cloudinit.BaseUserData{AdditionalFiles: []bootstrapv1.File{{Path: "/a", Owner: f.Owner}}})
	}
	for i, server := range c.Config.NTP.Servers {
		ntp := &bootstrapv1.NTP{Servers: []string{server}}
		add(fmt.Sprintf("ntp.servers[%d]", i), server, "ntp.servers.0", cloudinit.BaseUserData{NTP: ntp})
	}
	for i, mount := range c.Config.Mounts {
		for k, value := range mount {
			add(fmt.Sprintf("mounts[%d][%d]", i, k), value, "mounts.0.0",
				cloudinit.BaseUserData{Mounts: []bootstrapv1.MountPoints{{value}}})
		}
	}
	for i, fs := range c.Config.DiskSetup.Filesystems {
		for k, option := range fs.ExtraOpts {
			setup := &bootstrapv1.DiskSetup{Filesystems: []bootstrapv1.Filesystem{{ExtraOpts: []string{option}}}}
			add(fmt.Sprintf("diskSetup.filesystems[%d].extraOpts[%d]", i, k), option, "fs_setup.0.extra_opts.0",
				cloudinit.BaseUserData{DiskSetup: setup})
		}
	}
	return found
}
