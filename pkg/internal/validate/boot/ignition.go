package boot

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/ignition"
)

var (
	backticked = regexp.MustCompile(" `.*")
	quotedLine = regexp.MustCompile(`^(\d+:|\^$)`)
)

// ignition has the controller's code make the node's Ignition config.
func (c *checker) ignition() {
	config := c.Config
	data := cloudinit.BaseUserData{
		PreKubeadmCommands: config.PreKubeadmCommands, PostKubeadmCommands: config.PostKubeadmCommands,
		AdditionalFiles: slices.Clone(config.Files), Users: config.Users, Mounts: config.Mounts,
	}
	if config.NTP.IsDefined() {
		data.NTP = &config.NTP
	}
	if config.DiskSetup.IsDefined() {
		data.DiskSetup = &config.DiskSetup
	}
	input := &ignition.NodeInput{NodeInput: &cloudinit.NodeInput{BaseUserData: data, JoinConfiguration: "kind: JoinConfiguration"}}
	field := ""
	_, _, err := ignition.NewNode(input)
	if err == nil {
		input.WriteFiles, input.Ignition, field = nil, &config.Ignition, "ignition.containerLinuxConfig.additionalConfig"
		_, _, err = ignition.NewNode(input)
	}
	if err != nil {
		// The report puts the place first. It quotes content, in backticks and on lines of their own, which may be secret.
		var reasons []string
		for line := range strings.Lines(err.Error()) {
			if line = strings.TrimSpace(line); line != "" && !quotedLine.MatchString(line) {
				reasons = append(reasons, strings.TrimSuffix(backticked.ReplaceAllString(line, ""), ":"))
			}
		}
		reason := strings.Join(reasons[:min(len(reasons), 3)], ": ")
		c.report(Certain, field, "the bootstrap controller could not make the node's Ignition config: "+reason,
			"correct the Container Linux Config, or the file or user that it names")
	}
}
