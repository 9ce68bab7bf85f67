package conformance

import (
	"slices"
	"strings"

	"github.com/gobuffalo/flect"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

var crdRules = []Rule{
	{ID: "crd-scope", Fix: "set spec.scope: Namespaced", check: each(func(_ *subject, c *crd, r reporter) {
		if scope := c.Text("spec", "scope"); scope != "Namespaced" {
			c.report(r, c.certain(), "the scope is %q", scope)
		}
	})},
	{ID: "crd-meta", Fix: "declare apiVersion:string, kind:string and metadata:object", check: func(s *subject, r reporter) {
		for _, c := range s.crds {
			if len(c.roles) > 0 || s.kind == label.IPAM {
				c.checkFields(r, []string{"apiVersion:string", "kind:string", "metadata:object"}, recommended, c.certain())
			}
		}
	}},
	{ID: "crd-name", Fix: "name the CRD by the English plural of its kind, and its group",
		check: each(func(_ *subject, c *crd, r reporter) {
			if c.GetName() != c.contractName() {
				c.report(r, c.certain(), "core looks for a CRD called %s", c.contractName())
			}
		})},
	{ID: "crd-list", Fix: "set spec.names.listKind to the kind plus List", check: each(func(_ *subject, c *crd, r reporter) {
		if list := c.Text("spec", "names", "listKind"); list != "" && list != c.kind.Kind+"List" {
			c.report(r, c.certain(), "the list kind is %s", list)
		}
	})},
	{ID: "crd-label", Fix: "label the CRD cluster.x-k8s.io/CONTRACT: API-VERSION", check: each(func(_ *subject, c *crd, r reporter) {
		if c.versionName == "" {
			c.report(r, c.certain(), "there is no label for contract %s or %s, so core cannot choose an API version", v1beta2, v1beta1)
		}
	})},
	{ID: "crd-label-versions", Fix: "list only served versions in the contract label, joined by _",
		check: each(func(_ *subject, c *crd, r reporter) {
			for _, contract := range []string{v1beta2, v1beta1} {
				for _, name := range c.labelled(contract) {
					if c.findVersion(name)["served"] != true {
						c.report(r, c.certain() && contract == c.contract && name == c.versionName,
							"the label of contract %s names version %s, which is not served", contract, name)
					}
				}
			}
		})},
	{ID: "crd-label-metadata", Fix: "label the CRD for the contract that metadata.yaml declares",
		check: each(func(s *subject, c *crd, r reporter) {
			if c.versionName != "" && s.contract != "" && len(c.labelled(s.contract)) == 0 {
				c.report(r, false, "metadata.yaml declares %s, but the CRD is labelled for %s", s.contract, c.contract)
			}
		})},
	{ID: "crd-kind-name", Fix: "end the kind's name as its role does", check: each(func(_ *subject, c *crd, r reporter) {
		var endings []string
		for part := range c.roles {
			endings = append(endings, suffixes[part])
		}
		slices.Sort(endings)
		if !c.isTemplate && !slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(c.kind.Kind, ending) }) {
			c.report(r, false, "%s does not end in %s", c.kind.Kind, endings[0])
		}
	})},
	{ID: "crd-status", Fix: "add subresources.status", check: each(func(_ *subject, c *crd, r reporter) {
		if !c.isTemplate && c.version != nil && (manifest.Path{"subresources", "status"}).In(c.version) == nil {
			c.report(r, false, "status is not a subresource")
		}
	})},
	{ID: "crd-conditions", Fix: "declare status.conditions as a list with type and status",
		check: each(func(_ *subject, c *crd, r reporter) {
			fields := []string{"status.conditions:array"}
			if c.has("status.conditions") {
				fields = append(fields, "status.conditions.*.type:string", "status.conditions.*.status:string")
			}
			if !c.isTemplate {
				c.checkFields(r, fields, recommended, false)
			}
		})},
	{ID: "crd-failure", Fix: "make status.failureReason and status.failureMessage strings",
		check: each(func(_ *subject, c *crd, r reporter) {
			if c.contract == v1beta1 {
				c.checkFields(r, []string{"status.failureReason:string", "status.failureMessage:string"}, optional, c.certain())
			}
		})},
	{ID: "tpl-spec", Fix: "declare spec.template.spec:object", check: each(func(_ *subject, c *crd, r reporter) {
		if c.isTemplate && c.has("spec.template") {
			// Core clones a template without a spec too; the clone just has none.
			c.checkFields(r, []string{"spec.template:object", "spec.template.spec:object"}, recommended, c.certain())
		} else if c.isTemplate {
			c.checkFields(r, []string{"spec.template:object"}, mandatory, c.certain())
		}
	})},
	{ID: "tpl-metadata", Fix: "make spec.template.metadata an object with labels and annotations",
		check: each(func(_ *subject, c *crd, r reporter) {
			if c.isTemplate {
				c.checkFields(r, []string{
					"spec.template.metadata:object", "spec.template.metadata.labels:object", "spec.template.metadata.annotations:object",
				}, optional, c.certain())
			}
		})},
}

func (c *crd) contractName() string {
	return flect.Pluralize(strings.ToLower(c.kind.Kind)) + "." + c.kind.Group
}
