package messages_test

import (
	"fmt"

	"lemon/messages"
)

func ExampleCatalog() {
	for _, message := range messages.Catalog() {
		if message.Name == "Cancel" {
			for _, field := range message.Fields {
				fmt.Println(field.Name, field.Type)
			}
		}
	}
	// Output:
	// runId string
	// sessionKey string
	// all boolean
}

func ExampleAsError() {
	err := fmt.Errorf("submit: %w", messages.Errorf(messages.CodeDiskFull, "free some space"))
	fmt.Println(messages.AsError(err).Code)
	// Output: disk_full
}
