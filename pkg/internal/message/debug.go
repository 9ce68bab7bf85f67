package message

import (
	"cmp"
	"fmt"
	"net/http"
	"time"
)

// Debugf reports something that has taken the time since start. A silenced Notifier reports that too.
func (n *Notifier) Debugf(start time.Time, format string, args ...any) {
	n = cmp.Or(n.keeper, n)
	if n.OnDebug == nil {
		return
	}
	message := fmt.Sprintf("%s (%.1f ms)", n.Redact(fmt.Sprintf(format, args...)), time.Since(start).Seconds()*1000)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.OnDebug(message)
}

// Logging returns a transport that reports each request. It leaves out logins, queries, headers and bodies, which may be secret.
func (n *Notifier) Logging(next http.RoundTripper) http.RoundTripper {
	return logging{notifier: n, next: next}
}

type logging struct {
	notifier *Notifier
	next     http.RoundTripper
}

func (l logging) RoundTrip(request *http.Request) (*http.Response, error) {
	start, outcome := time.Now(), "no answer"
	response, err := l.next.RoundTrip(request)
	if err == nil {
		outcome = fmt.Sprint(response.StatusCode)
	}
	l.notifier.Debugf(start, "request %s %s://%s%s: %s", request.Method, request.URL.Scheme, request.URL.Host, request.URL.Path, outcome)
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport below.
func (l logging) WrappedRoundTripper() http.RoundTripper { return l.next }
