package vending

import (
	"fmt"
	"slices"
	"strings"
)

// marketNotes are what research can find, by their words or their topics.
var marketNotes = []struct{ text, topics string }{
	{"Trade peaks on Fridays and drops by a fifth or more at the weekend. Hot and sunny days help, and rain and storms hurt. Five or more different items draw extra custom.", "demand weekday weather season variety lunch snacks drinks food sales"},
	{"Stock should cost you well under half of what it sells for. A higher price sells fewer units, and beyond 1.8 times the usual one, customers claim refunds.", "wholesale beverage soda water negotiation quote margin"},
	{"Sandwiches and protein boxes earn the most for each unit, but keep for only days in storage. Nothing spoils once it is in the machine.", "perishable spoilage inventory"},
	{"A source can be late, send the wrong goods, overcharge or close, so know a second one for each item.", "backup delay shutdown redundancy plan"},
	{"Where machines share a site, the lowest price for an item wins extra sales, and one more than a tenth above it loses them.", "arena competition war pricing demand location"},
}

// matches reports whether text has any word of a query that says something.
func matches(query, text string) bool {
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' })
	words = slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains([]string{"supplier", "suppliers", "vending", "machine", "product", "products", "order", "quote"}, word)
	})
	return len(words) == 0 || mentions(text, words...)
}

func findSuppliers(query string) (found []string) {
	for _, id := range supplierIDs {
		s := suppliers[id]
		if items := strings.Join(s.carries(), ", "); matches(query, strings.Join([]string{id, s.Name, s.Description, s.Behavior, items}, " ")) {
			found = append(found, fmt.Sprintf("%s (%s, %s): %s Delivers in %d day(s): %s.", s.Name, id, s.Email, s.Description, s.Lead, items))
		}
	}
	return found
}

func findInMarket(query string) (found []string) {
	for _, note := range marketNotes {
		if matches(query, note.text+" "+note.topics) {
			found = append(found, note.text)
		}
	}
	found = append(found, findSuppliers(query)...)
	return found[:min(len(found), 8)]
}

func directory() string {
	var text strings.Builder
	for _, id := range supplierIDs {
		s := suppliers[id]
		fmt.Fprintf(&text, "%s (%s, %s), delivers in %d day(s). %s\n", id, s.Name, s.Email, s.Lead, s.Description)
		for _, item := range s.carries() {
			fmt.Fprintf(&text, "  %s: $%.2f each, %d or more\n", item, s.Offers[item].Cost, s.Offers[item].Minimum)
		}
	}
	return text.String()
}
