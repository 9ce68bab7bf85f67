package builtin

import (
	"context"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// externalPaths turns the paths of the server's internal type, which has what all versions share only once, into the written ones.
var externalPaths = strings.NewReplacer(
	"spec.validation.", "spec.versions[0].schema.", "spec.subresources.", "spec.versions[0].subresources.",
	"spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns",
	"spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig",
	"spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions",
)

func checkCRD(ctx context.Context, written *apiextensionsv1.CustomResourceDefinition) field.ErrorList {
	// The server drops the status, and the defaults then name the stored version in it.
	written.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(written)
	var crd apiextensions.CustomResourceDefinition
	err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(written, &crd, nil)
	if err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error())}
	}
	errs := validation.ValidateCustomResourceDefinition(ctx, &crd)
	for _, err := range errs {
		err.Field = externalPaths.Replace(err.Field)
	}
	return errs
}
