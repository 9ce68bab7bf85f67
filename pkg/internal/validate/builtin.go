package validate

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// oldestServer is the minor version of Kubernetes whose removed APIs count as gone everywhere.
const oldestServer = 29

// builtin checks one of Kubernetes' own kinds against its Go type. The server's further rules for
// these are not in a library; those of Secrets and ConfigMaps, which clusters hold, are repeated here.
func (c *check) builtin() {
	gvk := c.object.GroupVersionKind()
	namespaced, _ := kinds.NoCRDs.Namespaced(gvk.GroupKind())
	validName := apivalidation.NameIsDNSSubdomain
	switch {
	case gvk.Group == "rbac.authorization.k8s.io":
		validName = func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
	case gvk.Group == "" && (gvk.Kind == kinds.Namespace.Kind || gvk.Kind == "Service"):
		validName = apivalidation.NameIsDNSLabel
	}
	c.metadata(namespaced, validName)
	goType := kinds.GoType(gvk)
	if goType == nil {
		c.unknownBuiltin()
		return
	}
	typed := reflect.New(goType).Interface()
	if lifecycle, ok := typed.(interface{ APILifecycleRemoved() (major, minor int) }); ok {
		if _, minor := lifecycle.APILifecycleRemoved(); minor <= oldestServer {
			c.report(Error, RuleVersion, "apiVersion", fmt.Sprintf("%s is not served since Kubernetes 1.%d", gvk.GroupVersion(), minor))
		}
	}
	body := maps.Clone(c.object.Object)
	delete(body, "metadata")
	if !c.decode(body, nil, typed) {
		return
	}
	switch typed := typed.(type) {
	case *corev1.Secret:
		typed.Annotations = c.object.GetAnnotations()
		c.reportAll(RuleSchema, checkSecret(typed))
	case *corev1.ConfigMap:
		errs := checkEntries(typed.Data, typed.BinaryData, "data", "binaryData")
		for key := range typed.BinaryData {
			if _, repeated := typed.Data[key]; repeated {
				errs = append(errs, field.Invalid(field.NewPath("data").Key(key), key, "duplicate of a key in binaryData"))
			}
		}
		c.reportAll(RuleSchema, errs)
	}
}

func (c *check) unknownBuiltin() {
	gvk := c.object.GroupVersionKind()
	switch known := kinds.BuiltinKinds(gvk.Group); {
	case slices.Contains(known, gvk.Kind), gvk.GroupKind() == kinds.CRD:
		c.report(Error, RuleVersion, "apiVersion", fmt.Sprintf("version %s is not served", gvk.Version))
	case len(known) > 0:
		problem := fmt.Sprintf("Kubernetes has no kind %s in %s", gvk.Kind, gvk.GroupVersion())
		c.report(Error, RuleUnknownKind, "kind", problem).Nearest = message.Nearest(gvk.Kind, known)
	}
}

func checkEntries(texts map[string]string, binaries map[string][]byte, textField, binaryField string) field.ErrorList {
	var errs field.ErrorList
	size := 0
	check := func(parent, key string, length int) {
		size += length
		for _, problem := range validation.IsConfigMapKey(key) {
			errs = append(errs, field.Invalid(field.NewPath(parent).Key(key), key, problem))
		}
	}
	for key, value := range texts {
		check(textField, key, len(value))
	}
	for key, value := range binaries {
		if _, replaced := texts[key]; !replaced {
			check(binaryField, key, len(value))
		}
	}
	if size > corev1.MaxSecretSize {
		errs = append(errs, field.TooLong(field.NewPath("data"), "", corev1.MaxSecretSize))
	}
	return errs
}

func checkSecret(secret *corev1.Secret) field.ErrorList {
	errs := checkEntries(secret.StringData, secret.Data, "stringData", "data")
	entries := map[string][]byte{}
	maps.Copy(entries, secret.Data)
	for key, value := range secret.StringData {
		entries[key] = []byte(value)
	}
	// Each inner list holds keys of which one must be there.
	for _, keys := range map[corev1.SecretType][][]string{
		corev1.SecretTypeTLS:              {{corev1.TLSCertKey}, {corev1.TLSPrivateKeyKey}},
		corev1.SecretTypeBasicAuth:        {{corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey}},
		corev1.SecretTypeSSHAuth:          {{corev1.SSHAuthPrivateKey}},
		corev1.SecretTypeDockercfg:        {{corev1.DockerConfigKey}},
		corev1.SecretTypeDockerConfigJson: {{corev1.DockerConfigJsonKey}},
	}[secret.Type] {
		path := field.NewPath("data").Key(keys[0])
		if !slices.ContainsFunc(keys, func(key string) bool { return entries[key] != nil }) {
			errs = append(errs, field.Required(path, "a Secret of type "+string(secret.Type)+" needs it"))
		} else if strings.HasPrefix(keys[0], ".docker") && !json.Valid(entries[keys[0]]) {
			errs = append(errs, field.Invalid(path, "", "must be JSON"))
		}
	}
	if secret.Type == corev1.SecretTypeServiceAccountToken && secret.Annotations[corev1.ServiceAccountNameKey] == "" {
		errs = append(errs, field.Required(field.NewPath("metadata", "annotations").Key(corev1.ServiceAccountNameKey), ""))
	}
	return errs
}
