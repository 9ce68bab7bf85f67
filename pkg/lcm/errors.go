package lcm

import (
	"errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// The errors that callers can test for with errors.Is.
var (
	// ErrNoClusterName says that neither the options nor the values name the cluster.
	ErrNoClusterName = generate.ErrNoClusterName
	// ErrDeclined says that a Confirm did not agree, and nothing was changed.
	ErrDeclined = apply.ErrDeclined
	// ErrClusterNotFound says that the management cluster has no such cluster.
	ErrClusterNotFound = workload.ErrNotFound
	// ErrConflict says that a change of a cluster needs ForceConflicts or Overwrite, and nothing was changed.
	ErrConflict = kube.ErrConflict
	// ErrDowngrade says that a bundle that a cluster or a provider was made with is older or missing, and nothing was changed.
	ErrDowngrade = kube.ErrDowngrade
	// ErrProtected says that a cluster has deletion protection, and nothing was deleted.
	ErrProtected = contract.ErrProtected
	// ErrBadSignature says that a BOM or a bundle has no valid signature of the key that it must be signed with.
	ErrBadSignature = fetch.ErrUnsigned
	// ErrNotCached says that an Offline client needs content that the cache lacks.
	ErrNotCached = fetch.ErrNotCached
)

// A ValidationError says that a generated manifest did not pass, and holds all findings.
type ValidationError struct {
	Report *Report
}

func (e *ValidationError) Error() string {
	return (&validate.FailedError{Report: e.Report.internal()}).Error()
}

// A MissingValuesError lists the required variables that have no value.
type MissingValuesError struct {
	Variables []Variable
}

func (e *MissingValuesError) Error() string {
	return "missing values for " + message.List(convertAll(e.Variables, func(variable Variable) string { return variable.Name }))
}

// publicError returns err with the API's error types in it, and with options in place of flags in its message.
func publicError(err error) error {
	if err == nil {
		return nil
	}
	public := &message.LibraryError{Cause: err}
	if failed, ok := errors.AsType[*validate.FailedError](err); ok {
		report, _ := publicReport(failed.Report, nil) // there is no error to pass on
		// Callers may assert this type without errors.As.
		if err.Error() == failed.Error() {
			return &ValidationError{Report: report}
		}
		public.Public = append(public.Public, &ValidationError{Report: report})
	}
	if missing, ok := errors.AsType[*values.MissingError](err); ok {
		public.Public = append(public.Public, &MissingValuesError{Variables: convertAll(missing.Variables, publicVariable)})
	}
	// Callers may compare the sentinels with ==.
	if err == ErrDeclined || err == ErrNoClusterName { //nolint:errorlint // only the bare sentinel is meant
		return err
	}
	if len(public.Public) == 0 && public.Error() == err.Error() {
		return err
	}
	return public
}
