package persistence_test

import (
	"fmt"
	"os"

	"lemon/persistence"
)

func Example() {
	dir, _ := os.MkdirTemp("", "store")
	defer os.RemoveAll(dir)
	store, err := persistence.Open(dir, persistence.Options{})
	if err != nil {
		panic(err)
	}
	defer store.Close()

	stock := persistence.NewTable[int]("stock")
	for range 3 {
		err = store.Update(func(tx *persistence.Tx) error {
			lemons, _ := stock.Get(tx, "lemons")
			stock.Put(tx, "lemons", lemons+1)
			return nil
		})
	}
	_ = store.View(func(tx *persistence.Tx) error {
		fmt.Println(stock.Get(tx, "lemons"))
		return nil
	})
	fmt.Println(err)
	// Output:
	// 3 true
	// <nil>
}
