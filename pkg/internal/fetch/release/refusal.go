package release

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/transport"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A StatusError is a server's refusal.
type StatusError struct {
	message string
	// Temporary says that the server is busy or has limited the rate.
	Temporary bool
	Status    int
}

func (e *StatusError) Error() string { return e.message }

// Is makes a 404 match message.ErrNotFound.
func (e *StatusError) Is(target error) bool {
	return target == message.ErrNotFound && e.Status == http.StatusNotFound
}

func (r *Release) refusal(response *http.Response) error {
	variable, header := r.tokenVariable(), response.Header
	refusal := &StatusError{Status: response.StatusCode}
	rateLimited := header.Get("X-RateLimit-Remaining") == "0" || header.Get("Retry-After") != ""
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && rateLimited:
		until, resetHeader := "", header.Get("X-RateLimit-Reset")
		if resetHeader == "" {
			resetHeader = header.Get("RateLimit-Reset")
		}
		if reset, err := strconv.ParseInt(resetHeader, 10, 64); err == nil {
			until = " until " + time.Unix(reset, 0).UTC().Format(time.RFC3339)
		}
		refusal.Temporary = true
		refusal.message = fmt.Sprintf("the server's rate limit is used up%s; set %s for a higher one", until, variable)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		refusal.message = fmt.Sprintf("the server denied access (%s); check %s", response.Status, variable)
	case status == http.StatusNotFound:
		refusal.message = fmt.Sprintf("not found; check the project and the tag, and set %s if it is private", variable)
	default:
		refusal.Temporary, refusal.message = transport.Busy(status), "the server answered "+response.Status
	}
	return refusal
}

// IsNotFound reports whether the server has nothing at an address.
func IsNotFound(err error) bool {
	refusal, answered := errors.AsType[*StatusError](err)
	return answered && refusal.Status == http.StatusNotFound
}

// IsRateLimit reports whether the server has limited the rate.
func IsRateLimit(err error) bool {
	refusal, answered := errors.AsType[*StatusError](err)
	return answered && refusal.Temporary && (refusal.Status == http.StatusForbidden || refusal.Status == http.StatusTooManyRequests)
}
