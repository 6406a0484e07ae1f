package controlplane

import (
	"fmt"
	"strings"
	"testing"

	"lemon/internal/doctest"
	"lemon/messages"
)

func TestTheMethodReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	for _, m := range methods() {
		needs := "no handshake"
		if len(m.scopes) > 0 {
			needs = "`" + strings.Join(m.scopes, "` and `") + "`"
		}
		if m.waits {
			needs += ", and runs beside later requests"
		}
		fmt.Fprintf(&page, "### `%s`\n\n%s Needs %s.\n\n", m.name, m.doc, needs)
		for i, field := range messages.FieldsOf(m.params) {
			if i == 0 {
				page.WriteString("| Param | Type | Meaning |\n|---|---|---|\n")
			}
			if fmt.Fprintf(&page, "| `%s` | %s | %s |\n", field.Name, field.Type, field.Doc); field.Doc == "" {
				t.Errorf("%s of %s has no doc tag", field.Name, m.name)
			}
		}
		page.WriteString("\n")
	}
	doctest.Section(t, "../../docs/control-plane.md", "methods", strings.ReplaceAll(page.String(), "\n\n\n", "\n\n"))
}
