package validate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiconversion "k8s.io/apimachinery/pkg/conversion"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	bootstrapadmission "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// stableFields matches the fields whose webhook rules hold in every version of Cluster API. The BOM's
// core may be another version than the one linked here, so any other refusal is a warning.
var stableFields = regexp.MustCompile(
	`^spec\.replicas$|^spec\.(topology\.|template\.spec\.)?version$|\.cidrBlocks\[|^spec\.topology\..*variables`)

// enableGates assumes the feature gates that a manifest needs: lcm cannot see the cluster's.
var enableGates = sync.OnceValue(func() error {
	return feature.MutableGates.SetFromMap(map[string]bool{
		string(feature.ClusterTopology): true, string(feature.KubeadmBootstrapFormatIgnition): true,
		string(feature.RuntimeSDK): true, string(feature.MachineTaintPropagation): true,
	})
})

func webhookContext(ctx context.Context) context.Context {
	return admission.NewContextWithRequest(logr.NewContext(ctx, logr.Discard()), admission.Request{})
}

// A webhook is the admission code of one of core's or kubeadm's kinds.
type webhook interface {
	// admit judges the creation of a check's object, and admitUpdate the change from its old form.
	admit(ctx context.Context, c *check)
	admitUpdate(ctx context.Context, c *check)
	// defaulted returns an object with all that the mutating webhook adds, in its own API version, or nil.
	defaulted(ctx context.Context, object *manifest.Object) map[string]any
	// converted returns an object as the controllers see it, in the current API version, or nil.
	converted(ctx context.Context, object *manifest.Object) *manifest.Object
}

// hooks are a webhook's functions for the Go types of v1beta1 and of the current version. All but toHub and create may be nil.
type hooks[Old, Hub any] struct {
	toHub       func(context.Context, *Old, *Hub) error
	fromHub     func(*Hub, *Old, apiconversion.Scope) error
	setDefaults func(context.Context, *Hub) error
	// prepare takes out what the webhook would ask a server about.
	prepare func(*Hub)
	create  func(context.Context, *Hub) (admission.Warnings, error)
	update  func(ctx context.Context, from, to *Hub) (admission.Warnings, error)
	kubeadm func(*Hub) *bootstrapv1.KubeadmConfigSpec
}

// decode returns an object as the webhook that validates would get it, or nil.
func (h hooks[Old, Hub]) decode(ctx context.Context, object *manifest.Object) (*Hub, error) {
	hub, err := toHub(ctx, object, h.toHub)
	if hub == nil {
		return nil, err
	}
	if err := enableGates(); err != nil || h.setDefaults == nil {
		return hub, err
	}
	return hub, h.setDefaults(ctx, hub)
}

func (h hooks[Old, Hub]) admit(ctx context.Context, c *check) {
	hub, err := h.decode(ctx, c.stored)
	if hub == nil {
		// A schema takes any text for a duration, for example. Whether a field takes text at all is for the BOM's CRD to say.
		mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
		if isMistyped && mistyped.Type.Kind() == reflect.String {
			return
		}
		if err != nil && c.definition != nil && !slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Level == Error }) {
			c.report(Error, RuleWebhook, "", "Cluster API's webhook could not read the object: "+err.Error())
		}
		return
	}
	if h.kubeadm != nil {
		c.kubeadm = h.kubeadm(hub)
	}
	if h.prepare != nil {
		h.prepare(hub)
	}
	if err == nil {
		_, err = h.create(ctx, hub)
	}
	// The mutating webhooks copy the cluster's name into a label.
	if object, _ := any(hub).(metav1.Object); object.GetLabels()[clusterv1.ClusterNameLabel] == c.object.Text("spec", "clusterName") {
		for _, problem := range validation.IsValidLabelValue(c.object.Text("spec", "clusterName")) {
			c.refusal("spec.clusterName", problem)
		}
	}
	for _, cause := range causesOf(err) {
		c.refusal(cause.Field, cause.Message)
	}
}

func (h hooks[Old, Hub]) admitUpdate(ctx context.Context, c *check) {
	if h.update == nil {
		return
	}
	from, fromErr := h.decode(ctx, c.old.stored)
	to, toErr := h.decode(ctx, c.stored)
	if from == nil || to == nil || fromErr != nil || toErr != nil {
		return
	}
	if h.prepare != nil {
		h.prepare(from)
		h.prepare(to)
	}
	_, err := h.update(ctx, from, to)
	for _, cause := range causesOf(err) {
		isKnown := func(finding Finding) bool { return finding.Field == cause.Field && finding.Rule != RuleReference }
		if cause.Field != "" && !slices.ContainsFunc(c.findings, isKnown) {
			c.report(Error, RuleUpdate, cause.Field, "Cluster API's webhook would refuse this change: "+
				structuredValue.ReplaceAllString(cause.Message, "$1: ")).Fix = "keep the old value, or make a new object"
		}
	}
}

func (h hooks[Old, Hub]) defaulted(ctx context.Context, object *manifest.Object) map[string]any {
	if h.setDefaults == nil {
		return nil
	}
	hub, err := h.decode(ctx, object)
	switch {
	case hub == nil || err != nil:
		return nil
	case object.GroupVersionKind().Version == clusterv1.GroupVersion.Version:
		return contentOf(hub)
	}
	// The server converts an object back only if the webhook has changed it.
	var old Old
	written, _ := toHub(ctx, object, h.toHub) // it has been decoded
	if reflect.DeepEqual(hub, written) || h.fromHub(hub, &old, nil) != nil {
		return nil
	}
	content := contentOf(&old)
	// The generated conversion makes an empty text of each that is unset.
	manifest.Walk(content, func(_ manifest.Path, value any) {
		fields, _ := value.(map[string]any)
		maps.DeleteFunc(fields, func(_ string, value any) bool { return value == "" })
	})
	return content
}

func (h hooks[Old, Hub]) converted(ctx context.Context, object *manifest.Object) *manifest.Object {
	hub, err := h.decode(ctx, object)
	if hub == nil || err != nil {
		return nil
	}
	// The controllers compare configs with the defaults that v1beta1 had, so that those replace no machine.
	if h.kubeadm != nil {
		bootstrapadmission.ApplyPreviousKubeadmConfigDefaults(h.kubeadm(hub))
	}
	converted := manifest.New(contentOf(hub))
	// v1beta1 has flags as a map, so their order in a template's new form is no change.
	manifest.Walk(converted.Object, func(path manifest.Path, value any) {
		flags, isList := value.([]any)
		if isList && kinds.IsTemplate(object.GetKind()) && strings.HasSuffix(strings.ToLower(path[len(path)-1]), "extraargs") {
			name := func(flag any) string { return fmt.Sprint(manifest.Path{"name"}.In(flag)) }
			slices.SortStableFunc(flags, func(a, b any) int { return strings.Compare(name(a), name(b)) })
		}
	})
	converted.SetGroupVersionKind(object.GroupKind().WithVersion(clusterv1.GroupVersion.Version))
	return converted
}

// contentOf returns a typed object's metadata and spec.
func contentOf[T any](typed *T) (content map[string]any) {
	data, _ := json.Marshal(typed) // it was decoded from JSON
	_ = kjson.Unmarshal(data, &content)
	delete(content, "status")
	return content
}

// toHub returns an object as the Go type of the current API version, which the webhooks take. It is nil for another version.
func toHub[Old, Hub any](ctx context.Context, object *manifest.Object, convert func(context.Context, *Old, *Hub) error) (*Hub, error) {
	var old Old
	var hub Hub
	// Through JSON, since the unstructured converter is slow on each type that it first meets.
	data, err := json.Marshal(object.Object)
	switch version := object.GroupVersionKind().Version; {
	case err != nil:
	case version == clusterv1.GroupVersion.Version:
		err = kjson.Unmarshal(data, &hub)
	case version == "v1beta1":
		if err = kjson.Unmarshal(data, &old); err == nil {
			err = convert(ctx, &old, &hub)
		}
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// A conversion leaves the type out and makes a status up, and a webhook would take either for a change.
	for _, name := range []string{"TypeMeta", "Status"} {
		if part := reflect.ValueOf(&hub).Elem().FieldByName(name); part.IsValid() {
			part.SetZero()
		}
	}
	return &hub, nil
}

func causesOf(err error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	if err != nil {
		return []metav1.StatusCause{{Message: err.Error()}}
	}
	return nil
}

// structuredValue matches a value in a webhook's message that is too large to help, and may hold a secret.
var structuredValue = regexp.MustCompile(`^(Invalid value): ([\[{].*[\]}]|".{80,}"): `)

// refusal reports what a webhook says against a field.
func (c *check) refusal(fieldPath, message string) {
	// The check of the schema has said all that is useful about a field that it refuses.
	for _, finding := range c.findings {
		if finding.Field == fieldPath && finding.Rule == RuleSchema {
			return
		}
	}
	// On an object that fails its schema, the webhooks mostly restate that in other fields' names.
	isEarlierError := func(finding Finding) bool { return finding.Level == Error && finding.Rule != RuleWebhook }
	if !stableFields.MatchString(fieldPath) && slices.ContainsFunc(c.findings, isEarlierError) {
		return
	}
	message = structuredValue.ReplaceAllString(message, "$1: ")
	message = strings.ToLower(message[:1]) + message[1:]
	if stableFields.MatchString(fieldPath) {
		c.report(Error, RuleWebhook, fieldPath, message)
		return
	}
	c.report(Warning, RuleWebhook, fieldPath, "Cluster API's webhook would refuse this: "+message)
}
