package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

// longestWait is the longest Retry-After that lcm sits out; after a longer one it reports the refusal.
const longestWait = time.Minute

var backoff = &retry.GenericPolicy{
	MaxRetry: 4,
	MaxWait:  longestWait,
	Retryable: func(response *http.Response, err error) (bool, error) {
		if err != nil {
			return Dropped(err), nil
		}
		wait, asked := retryAfter(response)
		// GitHub answers 403 with Retry-After when a client is too fast.
		isThrottled := asked && response.StatusCode == http.StatusForbidden
		return wait <= longestWait && (Busy(response.StatusCode) || isThrottled), nil
	},
	Backoff: func(attempt int, response *http.Response) time.Duration {
		if wait, asked := retryAfter(response); asked {
			return wait
		}
		return retry.ExponentialBackoff(150*time.Millisecond, 2, 0.2)(attempt, nil)
	},
}

func retryAfter(response *http.Response) (time.Duration, bool) {
	if response == nil {
		return 0, false
	}
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0), true
	}
	return 0, false
}

// Busy reports whether a status says that the same request may succeed later.
func Busy(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

// Dropped reports whether a connection broke after it was made. A refused or stalled one does not
// count: another try would only make the user wait.
func Dropped(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return (op.Op == "read" || op.Op == "write" || op.Op == "readfrom") && !op.Timeout()
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Unanswered is Unreachable for an error of any origin. A file that ends early is no server's fault, nor is a cancelled request.
func Unanswered(err error) bool {
	_, isRequest := errors.AsType[*url.Error](err)
	op, isConnection := errors.AsType[*net.OpError](err)
	// crypto/tls reports a server's alert, which is an answer, as this operation.
	isAlert := isConnection && op.Op == "remote error"
	return (isRequest || isConnection) && Unreachable(err) && !isAlert && !errors.Is(err, context.Canceled)
}

// Unreachable reports whether err says that the server did not answer, as opposed to refusing.
func Unreachable(err error) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	_, network := errors.AsType[*net.OpError](err)
	timeout, ok := errors.AsType[net.Error](err)
	return network || Dropped(err) || ok && timeout.Timeout()
}
