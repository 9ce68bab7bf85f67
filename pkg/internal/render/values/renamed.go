package values

import (
	"errors"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// CheckNames refuses a value under a variable's earlier name, which would be dropped, and warns of each deprecated variable that is set.
// The earlier name may stay beside the new one, since another bundle may still read it.
func (s *Set) CheckNames(variables []Variable) (err error) {
	seen := map[string]bool{}
	for _, variable := range variables {
		if variable.Deprecated == "" && variable.RenamedFrom == nil || seen[variable.Name] {
			continue
		}
		seen[variable.Name] = true
		value, isSet := s.Lookup(variable.Name)
		if isSet && variable.Deprecated != "" {
			s.notify.Warnf("%s: %s is deprecated: %s", variable.Owner, variable.Name, variable.Deprecated)
		}
		for _, name := range variable.RenamedFrom {
			if isSet && value.Source != FromBOM {
				break
			}
			if old, hasOld := s.Lookup(name); hasOld && (!isSet || old.Source != FromBOM) {
				err = errors.Join(err, renamedError(variable, name, old.Source))
			}
		}
	}
	return err
}

func renamedError(variable Variable, old string, source Source) error {
	reason := fmt.Errorf("%s has renamed %s to %s", variable.Owner, old, variable.Name)
	if source != Stored {
		return Bad(old, source, reason)
	}
	return message.WithHint(&BadError{Variable: old, Err: reason}, message.Hint{
		CommandLine: fmt.Sprintf("move the cluster's stored value with --unset %s --set %s=...", old, variable.Name),
		API:         fmt.Sprintf("move the cluster's stored value: unset %s, and set %s", old, variable.Name),
	})
}
