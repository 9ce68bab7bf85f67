package boot

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

var (
	kubeadmConfig = regexp.MustCompile(`\bkubeadm(-join-config)?\.ya?ml|/run/kubeadm\b`)
	editor        = regexp.MustCompile(`\b(sed|yq|envsubst|perl|python3?|awk|tee)\b`)
	// interpreted matches a file that a command gives to an interpreter.
	interpreted = regexp.MustCompile(`(?:\b(?:sh|bash|source|python3?|perl)|(?:^|\s)\.) (?:-\w+ )*["']?(/[\w./@+-]+)`)
	// overwrite matches a command whose last argument, or whose output, is kubeadm's config.
	overwrite = regexp.MustCompile(`(>|\b(mv|cp|install)\s.*\s)\s*["']?\S*kubeadm(-join-config)?\.ya?ml["']?\s*(;|$|<<)`)
)

// scripts returns the commands that run before kubeadm, and the files that they may call.
func (c *checker) scripts() []string {
	scripts := slices.Concat(c.Config.BootCommands, c.Config.PreKubeadmCommands)
	isRun := map[string]bool{}
	for _, match := range interpreted.FindAllStringSubmatch(strings.Join(scripts, "\n"), -1) {
		isRun[match[1]] = true
	}
	for _, file := range c.Config.Files {
		text := contentOf(file)
		if strings.HasPrefix(text, "#!") || path.Ext(file.Path) == ".sh" || isRun[file.Path] {
			scripts = append(scripts, text)
		}
	}
	return scripts
}

// contentOf returns a file as the node gets it, as far as it decodes.
func contentOf(file bootstrapv1.File) string {
	var content io.Reader = strings.NewReader(file.Content)
	if file.Encoding == bootstrapv1.Base64 || file.Encoding == bootstrapv1.GzipBase64 {
		content = base64.NewDecoder(base64.StdEncoding, content)
	}
	if file.Encoding == bootstrapv1.Gzip || file.Encoding == bootstrapv1.GzipBase64 {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return ""
		}
		content = unzipped
	}
	const longestScript = 1 << 20
	text, _ := io.ReadAll(io.LimitReader(content, longestScript))
	return string(text)
}

// editsConfig reports whether one of a script's commands may change kubeadm's config. Editing another file beside a mere
// look at that config does not count.
func editsConfig(script string) bool {
	if !kubeadmConfig.MatchString(script) {
		return false
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return editor.MatchString(script)
	}
	var edits, hasEditedVariable, isInVariable bool
	textOf := func(node syntax.Node) string { return script[node.Pos().Offset():node.End().Offset()] }
	syntax.Walk(parsed, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign, *syntax.WordIter:
			isInVariable = isInVariable || kubeadmConfig.MatchString(textOf(node))
		case *syntax.Stmt:
			pipe, isBinary := node.Cmd.(*syntax.BinaryCmd)
			if _, isCall := node.Cmd.(*syntax.CallExpr); isCall || isBinary && pipe.Op == syntax.Pipe {
				text := textOf(node)
				edits = edits || editor.MatchString(text) && kubeadmConfig.MatchString(text) || overwrite.MatchString(text)
				hasEditedVariable = hasEditedVariable || editor.MatchString(text) && strings.Contains(text, "$")
				isInVariable = isInVariable || strings.HasPrefix(text, "cd ") && kubeadmConfig.MatchString(text)
			}
		}
		return true
	})
	return edits || hasEditedVariable && isInVariable
}

// mentions reports whether a command, a script or a file has some text.
func (c *checker) mentions(text string) bool {
	return slices.ContainsFunc(c.Config.Files, func(file bootstrapv1.File) bool { return strings.Contains(file.Content, text) }) ||
		slices.ContainsFunc(c.scripts(), func(script string) bool { return strings.Contains(script, text) })
}
