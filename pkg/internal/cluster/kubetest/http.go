package kubetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A Request is one for objects. Its key has no name in a list or a create, and no namespace in a list of all.
type Request struct {
	User, Method string
	Key          manifest.Key
	DryRun       bool
}

// IsWrite reports whether the request is to change something.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet && !r.DryRun }

// A Fault is what goes wrong with a request.
type Fault int

// The faults.
const (
	NoFault Fault = iota
	// Fails answers with a 500, and Forbids with a 403.
	Fails
	Forbids
	// LosesAnswer carries the request out, and then breaks the connection.
	LosesAnswer
	// Hangs never answers.
	Hangs
)

// Config returns how a user reaches the server.
func (s *Server) Config(user string) *rest.Config {
	return &rest.Config{Host: "https://management.test:6443", Transport: transport{s, user}}
}

type transport struct {
	*Server
	user string
}

// RoundTrip serves a request in the caller's goroutine.
func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if answer := t.describe(r.URL.Path); answer != nil {
		return respond(r, answer, nil)
	}
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body) // it is in memory
	}
	var options metav1.DeleteOptions
	if r.Method == http.MethodDelete {
		_ = json.Unmarshal(body, &options) // client-go wrote it
	}
	kind, key := t.parse(r.URL.Path)
	request := Request{User: t.user, Method: r.Method, Key: key, DryRun: r.URL.Query().Has("dryRun") || len(options.DryRun) > 0}
	fault := NoFault
	if t.Intercept != nil {
		fault = t.Intercept(request)
	}
	if fault == Hangs {
		<-r.Context().Done()
	}
	switch {
	case r.Context().Err() != nil:
		return nil, r.Context().Err()
	case fault == Fails:
		return respond(r, nil, apierrors.NewInternalError(errors.New("etcd has no leader")))
	case fault == Forbids:
		return respond(r, nil, apierrors.NewForbidden(resourceOf(key), key.Name, errors.New("no role allows it")))
	}
	var answer any
	var err error
	switch r.Method {
	case http.MethodGet:
		answer, err = t.read(kind, key, r.URL.Query().Get("labelSelector"))
	case http.MethodDelete:
		answer, err = metav1.Status{Status: metav1.StatusSuccess}, t.Remove(t.user, key, options)
	default:
		verb := map[string]Verb{http.MethodPost: Create, http.MethodPut: Update, http.MethodPatch: Apply}[r.Method]
		write := Write{User: t.user, Manager: r.URL.Query().Get("fieldManager"), Verb: verb, DryRun: request.DryRun}
		answer, err = t.decodeAndStore(write, body)
	}
	if fault == LosesAnswer {
		return nil, errors.New("the connection broke")
	}
	return respond(r, answer, err)
}

// CancelRequest does nothing, since a request ends with its context. Without it client-go logs a warning at each timeout.
func (transport) CancelRequest(*http.Request) {}

// parse reads a path such as /apis/GROUP/VERSION/namespaces/NAMESPACE/RESOURCE/NAME.
func (s *Server) parse(path string) (found schema.GroupVersionKind, key manifest.Key) {
	for _, kind := range s.kinds {
		rest, inGroup := strings.CutPrefix(path, pathOf(kind.GroupVersion())+"/")
		steps := strings.Split(rest, "/")
		key = manifest.Key{GroupKind: kind.GroupKind()}
		if len(steps) > 2 && steps[0] == "namespaces" {
			key.Namespace, steps = steps[1], steps[2:]
		}
		if inGroup && steps[0] == resourceOf(key).Resource {
			key.Name = strings.Join(steps[1:], "")
			return kind, key
		}
	}
	return found, manifest.Key{}
}

func (s *Server) read(kind schema.GroupVersionKind, key manifest.Key, selector string) (any, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	items := []any{}
	for _, object := range s.matching(func(other manifest.Key) bool {
		inNamespace := key.Namespace == "" || other.Namespace == key.Namespace
		return other.GroupKind == key.GroupKind && inNamespace && (key.Name == "" || other == key)
	}) {
		if parsed.Matches(labels.Set(object.GetLabels())) {
			items = append(items, object.Object)
		}
	}
	switch {
	case key.Name == "":
		return map[string]any{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind + "List", "items": items}, nil
	case len(items) == 0:
		return nil, apierrors.NewNotFound(resourceOf(key), key.Name)
	}
	return items[0], nil
}

func (s *Server) decodeAndStore(w Write, body []byte) (any, error) {
	object := new(manifest.Object)
	if err := object.UnmarshalJSON(body); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	stored, err := s.Store(w, object)
	if err != nil {
		return nil, err
	}
	return stored.Object, nil
}

func respond(r *http.Request, answer any, failure error) (*http.Response, error) {
	code := http.StatusOK
	if status, ok := errors.AsType[*apierrors.StatusError](failure); ok {
		status.ErrStatus.APIVersion, status.ErrStatus.Kind = "v1", "Status"
		answer, code = status.ErrStatus, int(status.ErrStatus.Code)
	}
	data, err := json.Marshal(answer)
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(bytes.NewReader(data)), Request: r}, err
}
