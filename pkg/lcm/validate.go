package lcm

import (
	"context"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/render"
)

// Validation says which findings fail an operation. The zero value is ValidateOn.
type Validation string

// The modes of validation.
const (
	// ValidateOn fails on errors.
	ValidateOn Validation = "on"
	// ValidateStrict fails on warnings too, and fetches every base that the checks need.
	ValidateStrict Validation = "strict"
	// ValidateOff runs no checks.
	ValidateOff Validation = "off"
)

func (v Validation) check() error {
	if v != "" && v != ValidateOn && v != ValidateStrict && v != ValidateOff {
		return fmt.Errorf("validation %q is none of on, strict and off", v)
	}
	return nil
}

func (op *operation) accept(_ context.Context, _ *render.Renderer, _ render.Request, cluster *render.Cluster, _ Validation) error {
	for _, warning := range cluster.Warnings {
		op.notify.Warnf("%s", warning)
	}
	return nil
}
