package contract

import (
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// supportedMinors has the oldest and the newest minor version of Kubernetes that each minor version of core takes in a
// workload cluster, from Cluster API's page on versions.
var supportedMinors = map[uint64][2]uint64{9: {26, 32}, 10: {26, 33}, 11: {28, 34}, 12: {29, 36}, 13: {30, 37}, 14: {31, 37}}

// Unsupported says which versions of Kubernetes a version of core takes, if it is known that another is not among them, and else "".
func Unsupported(core, kubernetes string) string {
	own, ownErr := label.ParseVersion(core)
	wanted, wantedErr := label.ParseVersion(kubernetes)
	if ownErr != nil || wantedErr != nil || own.Major() != 1 || wanted.Major() != 1 {
		return ""
	}
	supported, isKnown := supportedMinors[own.Minor()]
	if !isKnown || supported[0] <= wanted.Minor() && wanted.Minor() <= supported[1] {
		return ""
	}
	return fmt.Sprintf("%s v%s supports Kubernetes 1.%d to 1.%d", label.CoreName, own, supported[0], supported[1])
}
