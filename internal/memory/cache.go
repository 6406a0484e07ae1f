package memory

import "sync"

// cache holds values that can be read again, up to a size. When it is full it
// drops any. The zero value is empty, and it is safe for concurrent use.
type cache[T interface{ bytes() int }] struct {
	mu     sync.Mutex
	values map[string]T
	size   int
}

const cacheBytes = 128 << 20

func (c *cache[T]) get(key string) (T, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, found := c.values[key]
	return value, found
}

func (c *cache[T]) put(key string, value T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
	for other := range c.values {
		if c.size+value.bytes() <= cacheBytes {
			break
		}
		c.remove(other)
	}
	if c.values == nil {
		c.values = map[string]T{}
	}
	c.values[key], c.size = value, c.size+value.bytes()
}

func (c *cache[T]) drop(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
}

func (c *cache[T]) remove(key string) {
	if value, found := c.values[key]; found {
		c.size -= value.bytes()
		delete(c.values, key)
	}
}
