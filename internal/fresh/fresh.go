// Package fresh lets those who need the same facts about files share one look at them.
//
// A run must see every edit that was made before it was ready to start. So any
// look that began later will do, and on a busy node another run has just had one.
package fresh

import (
	"sync"
	"time"
)

const maxKeys = 64

// Cache keeps the newest look for each key. The zero value is empty, and it is safe
// for concurrent use. Its values are shared, so nobody may change them.
type Cache[K comparable, V any] struct {
	mu    sync.Mutex
	looks map[K]seen[V]
}

type seen[V any] struct {
	value V
	began time.Time
}

// Since returns what was found for key by a look that began after a moment, and
// looks if none did. The zero time stands for now. What a look that
// fails returns is passed on, and never shared.
func (c *Cache[K, V]) Since(moment time.Time, key K, look func() (V, error)) (V, error) {
	c.mu.Lock()
	last := c.looks[key]
	c.mu.Unlock()
	if !moment.IsZero() && last.began.After(moment) {
		return last.value, nil
	}
	began := time.Now()
	value, err := look()
	if err != nil {
		return value, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	last, known := c.looks[key]
	if c.looks == nil || !known && len(c.looks) == maxKeys {
		c.looks = map[K]seen[V]{}
	}
	if !last.began.After(began) {
		c.looks[key] = seen[V]{value, began}
	}
	return value, nil
}

// Within is [Cache.Since] for facts that may be as old as age, and a look that cannot fail.
func (c *Cache[K, V]) Within(age time.Duration, key K, look func() V) V {
	value, _ := c.Since(time.Now().Add(-age), key, func() (V, error) { return look(), nil })
	return value
}
