package manual

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// Markdown returns a page with a table of variables for each section.
func (m Manual) Markdown() []byte {
	var page bytes.Buffer
	fmt.Fprintf(&page, "# %s %s\n", m.Name, m.Version)
	if m.Description != "" {
		fmt.Fprintf(&page, "\n%s\n", text(m.Description))
	}
	var plans []string
	for _, section := range m.Sections {
		if section.Plan != "" {
			plans = append(plans, code(section.Plan))
		}
	}
	if len(plans) > 0 {
		fmt.Fprintf(&page, "\nPlans: %s.", strings.Join(plans, ", "))
		if m.DefaultPlan != "" {
			fmt.Fprintf(&page, " The default is %s.", code(m.DefaultPlan))
		}
		page.WriteString("\n")
	}
	for _, section := range m.Sections {
		fmt.Fprintf(&page, "\n## %s\n\n", text(section.Title))
		if section.Description != "" {
			page.WriteString(text(section.Description) + "\n\n")
		}
		if len(section.Variables) == 0 {
			page.WriteString("It reads no variables.\n")
			continue
		}
		page.WriteString("| Variable | Type | Default | Description |\n| --- | --- | --- | --- |\n")
		for _, required := range []bool{true, false} {
			for _, variable := range section.Variables {
				if variable.Required == required {
					page.WriteString(row(variable))
				}
			}
		}
	}
	return page.Bytes()
}

func row(variable values.Variable) string {
	fallback, notes := "Required", []string{text(variable.Description)}
	if !variable.Required {
		fallback = code(cmp.Or(variable.Default, `""`))
	}
	if len(variable.Allowed) > 0 {
		var allowed []string
		for _, value := range variable.Allowed {
			allowed = append(allowed, code(cmp.Or(value, `""`)))
		}
		notes = append(notes, "One of: "+strings.Join(allowed, ", ")+".")
	}
	if variable.Example != "" {
		notes = append(notes, "Example: "+code(variable.Example))
	}
	if variable.Deprecated != "" {
		notes = append(notes, "**Deprecated:** "+text(variable.Deprecated))
	}
	for _, old := range variable.RenamedFrom {
		notes = append(notes, "It was called "+code(old)+".")
	}
	if variable.DefaultWarning != "" && !variable.Required {
		notes = append(notes, "**Replace the default:** "+text(variable.DefaultWarning)+".")
	}
	return fmt.Sprintf("| %s | %s | %s | %s |\n", code(variable.Name), variable.Type, fallback, strings.TrimSpace(strings.Join(notes, " ")))
}

// text keeps a vendor's words from being read as a table's syntax or as HTML.
var text = strings.NewReplacer("|", `\|`, "\n", " ", "<", "&lt;").Replace

func code(content string) string {
	content = strings.NewReplacer("|", `\|`, "\n", `\n`).Replace(content)
	if strings.Contains(content, "`") {
		return "`` " + content + " ``"
	}
	return "`" + content + "`"
}
