package boot

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	kubeadmConfig = regexp.MustCompile(`\bkubeadm(-join-config)?\.ya?ml|/run/kubeadm\b`)
	editor        = regexp.MustCompile(`\b(sed|yq|envsubst|perl|python3?|awk|tee)\b`)
	// overwrite matches a command whose last argument, or whose output, is kubeadm's config.
	overwrite = regexp.MustCompile(`(>|\b(mv|cp|install)\s.*\s)\s*["']?\S*kubeadm(-join-config)?\.ya?ml["']?\s*(;|$|<<)`)
)

// scripts returns the commands that run before kubeadm, and the files that they may call.
func (c *checker) scripts() []string {
	scripts := slices.Concat(c.Config.BootCommands, c.Config.PreKubeadmCommands)
	for _, file := range c.Config.Files {
		if strings.HasPrefix(file.Content, "#!") {
			scripts = append(scripts, file.Content)
		}
	}
	return scripts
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
