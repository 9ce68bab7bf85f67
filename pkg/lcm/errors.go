package lcm

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/transport"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// The errors that callers can test for with errors.Is.
var (
	// ErrNoClusterName says that neither the options nor the values name the cluster.
	ErrNoClusterName = generate.ErrNoClusterName
	// ErrDeclined says that a change needs consent and has none, and nothing was changed.
	ErrDeclined = apply.ErrDeclined
	// ErrNotFound says that a BOM, a bundle, a tag, a release, a file or a cluster does not exist.
	ErrNotFound = message.ErrNotFound
	// ErrUnreachable says that a registry, a release server or the management cluster does not answer. A refusal is an answer.
	ErrUnreachable = errors.New("the server does not answer")
	// ErrClusterNotFound says that the management cluster has no such cluster. Such an error also matches ErrNotFound.
	ErrClusterNotFound = workload.ErrNotFound
	// ErrConflict says that a change of a cluster or of providers needs ForceConflicts or Overwrite, and nothing was changed.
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

// An Error is a failure with its next steps. errors.Is and errors.As see through it, to Err and to this package's other errors.
type Error struct {
	// Err says what went wrong. Its message names no flag and no option, and holds no secret.
	Err error
	// Hints may be empty.
	Hints []Hint
	// typed holds this package's errors for what Err holds.
	typed []error
}

// A Hint is the next step after an error, in two wordings.
type Hint struct {
	// CommandLine names the program's flags and commands, and API the options and methods that do the same.
	CommandLine, API string
}

// Error returns the message of Err, and then the hints in the words of the API.
func (e *Error) Error() string {
	return message.WithSteps(e.Err.Error(), e.Hints, func(hint Hint) string { return hint.API })
}

// Unwrap returns this package's errors for what went wrong, such as a *BadValueError for each bad value, and last Err.
func (e *Error) Unwrap() []error { return append(slices.Clip(e.typed), e.Err) }

// An UnknownProviderError says that a name fits no provider of the BOM, of clusterctl's catalogue or of a management cluster.
type UnknownProviderError struct {
	// Name is as it was given, and Offered holds the full names among which it was sought.
	Name    string
	Offered []string
}

func (e *UnknownProviderError) Error() string {
	return fmt.Sprintf("unknown provider %q (providers: %s)", e.Name, message.List(e.Offered))
}

// An UnknownPlanError says that a provider has no plan of a name.
type UnknownPlanError struct {
	// Name is as it was given, and Offered holds the provider's plans.
	Name    string
	Offered []string
}

func (e *UnknownPlanError) Error() string { return (*layout.UnknownPlanError)(e).Error() }

// A BadValueError says that the value of a variable is refused. A value that only the generated objects show to be wrong
// gives a ValidationError instead.
type BadValueError struct {
	// Variable is the variable's name. Reason says what is wrong with its value, and holds no secret.
	Variable, Reason string
}

func (e *BadValueError) Error() string { return e.Reason }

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

// publicError returns err without the notifier's secrets, and with its hints and types in the API's terms.
func publicError(err error, notifier *message.Notifier) error {
	// Callers may compare the sentinels with ==.
	if err == nil || err == ErrDeclined || err == ErrNoClusterName { //nolint:errorlint // only the bare sentinel is meant
		return err
	}
	public := &Error{Err: notifier.RedactError(err), typed: typedErrors(err, notifier)}
	for _, hint := range message.Hints(err) {
		public.Hints = append(public.Hints, Hint{CommandLine: notifier.Redact(hint.CommandLine), API: notifier.Redact(hint.API)})
	}
	if len(public.typed) == 0 && len(public.Hints) == 0 {
		return public.Err
	}
	// Callers may assert this type without errors.As, so it stands alone wherever it says all.
	if invalid, ok := errors.AsType[*ValidationError](public); ok && invalid.Error() == public.Error() {
		return invalid
	}
	return public
}

// typedErrors returns this package's errors for the internal ones in err.
func typedErrors(err error, notifier *message.Notifier) (typed []error) {
	if failed, ok := errors.AsType[*validate.FailedError](err); ok {
		report, _ := publicReport(failed.Report, nil) // there is no error to pass on
		typed = append(typed, &ValidationError{Report: report})
	}
	if missing, ok := errors.AsType[*values.MissingError](err); ok {
		typed = append(typed, &MissingValuesError{Variables: convertAll(missing.Variables, publicVariable)})
	}
	for _, bad := range message.All[*values.BadError](err) {
		typed = append(typed, &BadValueError{Variable: notifier.Redact(bad.Variable), Reason: notifier.Redact(bad.Error())})
	}
	if unknown, ok := errors.AsType[*label.UnknownError](err); ok {
		typed = append(typed, &UnknownProviderError{Name: notifier.Redact(unknown.Name), Offered: unknown.Offered})
	}
	if unknown, ok := errors.AsType[*layout.UnknownPlanError](err); ok {
		typed = append(typed, &UnknownPlanError{Name: notifier.Redact(unknown.Name), Offered: unknown.Offered})
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrClusterNotFound) {
		typed = append(typed, ErrNotFound)
	}
	if transport.Unanswered(err) {
		typed = append(typed, ErrUnreachable)
	}
	return typed
}
