package builtin

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func checkConfigMap(configMap *corev1.ConfigMap) field.ErrorList {
	errs := checkEntries(configMap.Data, configMap.BinaryData, "data", "binaryData")
	for key := range configMap.BinaryData {
		if _, repeated := configMap.Data[key]; repeated {
			errs = append(errs, field.Invalid(field.NewPath("data").Key(key), key, "duplicate of a key in binaryData"))
		}
	}
	return errs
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
