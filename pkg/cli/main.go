package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

// The exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
	exitDiffers = 3
)

// errDiffers ends a command that was asked to tell of differences by its exit code.
var errDiffers = errors.New("there are differences")

// Main runs the program with the process's arguments, and returns its exit code.
func Main() int {
	lcm.Isolate()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	app := &app{console: newConsole(os.Stderr, calledAs(os.Args[0]))}
	root, err := app.root()
	var cmd *cobra.Command
	if err == nil {
		cmd, err = root.ExecuteContextC(ctx)
	}
	if err == nil {
		return 0
	}
	if errors.Is(err, errDiffers) {
		return exitDiffers
	}
	app.console.print("Error: " + strings.ReplaceAll(errorText(err), context.Canceled.Error(), "interrupted"))
	if cmd != nil && app.isWrongCall(err) {
		app.console.print(fmt.Sprintf("Run '%s --help' for usage.", cmd.CommandPath()))
		return exitUsage
	}
	return exitFailure
}

// errorText returns an error's message with its hints in the command line's words. A command may join an error of the API
// with others, but must not wrap it in more text, which would fix the API's wording.
func errorText(err error) string {
	if _, isFromAPI := errors.AsType[*lcm.Error](err); !isFromAPI {
		return message.ForCommandLine(err)
	}
	switch err := err.(type) { //nolint:errorlint // the outermost error decides how the parts are put together
	case *lcm.Error:
		return message.WithSteps(err.Err.Error(), err.Hints, func(hint lcm.Hint) string { return hint.CommandLine })
	case interface{ Unwrap() []error }:
		var lines []string
		for _, joined := range err.Unwrap() {
			lines = append(lines, errorText(joined))
		}
		return strings.Join(lines, "\n")
	}
	return err.Error()
}

// isWrongCall reports whether an error is the fault of the command's arguments or flags.
func (a *app) isWrongCall(err error) bool {
	_, isUsage := errors.AsType[usageError](err)
	_, isFailure := errors.AsType[failure](err)
	refusedByCobra := !a.started && !isFailure
	return isUsage || refusedByCobra || errors.Is(err, lcm.ErrNoClusterName)
}

// A usageError is a wrong call that only a running command can see.
type usageError struct{ error }

// A failure is an error before a command runs that is not the call's fault.
type failure struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
