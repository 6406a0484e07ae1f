package persistence

import (
	"flag"
	"testing"
)

func TestMain(m *testing.M) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1") // the command line may still choose another
	}
	m.Run()
}
