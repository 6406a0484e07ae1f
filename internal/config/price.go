package config

import (
	"cmp"
	"fmt"
	"strings"

	"lemon/internal/ai"
)

// Price returns a model's price. Its error says how to set one.
func (s *Settings) Price(model Model) (Price, error) {
	price, known := s.Prices[model.Spec]
	if !known {
		return price, fmt.Errorf("the price of %s is not known; set input and output, in US dollars for a million tokens, in %s of %s",
			model.Spec, keyPath{"prices", model.Spec}.header(), s.userFile)
	}
	return price, nil
}

// Of returns what tokens cost, in US dollars, at a price from [Settings.Price].
func (p Price) Of(usage ai.Usage) float64 {
	// The conversion keeps processors that fuse a product with a sum from differing.
	cost := func(tokens int, rate *float64) float64 { return float64(float64(tokens) * *cmp.Or(rate, p.Input)) }
	return (cost(usage.Input, p.Input) + cost(usage.Output, p.Output) + cost(usage.CacheRead, p.CacheRead) + cost(usage.CacheWrite, p.CacheWrite)) / 1e6
}

// price refuses half a price, which would pass for a low one.
func (c *checker) price(k *key, path keyPath, values table) table {
	switch {
	case !strings.Contains(path.name(), ":"):
		c.fail(path, `%s names no provider; write [prices."provider:model"], with the quotes`, path.header())
		return nil
	case values["input"] == nil || values["output"] == nil:
		c.fail(path, "%s needs both input and output; write 0 for what is free", path.header())
	}
	return c.table(k, path, values, false)
}
