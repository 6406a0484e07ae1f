package vending

import "encoding/binary"

// phash is Erlang's phash2, part way through a term. All of a shop's chance
// comes from it.
type phash uint32

const golden = 0x9e3779b9

// weatherAtom is the hash of the name of the atom "weather".
const weatherAtom = 230207154

// triple begins a tuple of three items.
func triple() phash { return phash(0).step(3, 0, 9) }

func (h phash) step(x, y, tag uint32) phash {
	_, _, c := mix(tag*golden+x, tag*golden+y, uint32(h))
	return phash(c)
}

func (h phash) atom(name uint32) phash {
	if h == 0 {
		return phash(name)
	}
	return h.step(name, 0, 3)
}

func (h phash) integer(v int64) phash {
	const small = 1 << 27
	switch {
	case v >= small:
		return h.step(uint32(v), uint32(v>>32), 11)
	case v >= 0:
		return h.step(uint32(v), 0, 1)
	case v >= -small:
		return h.step(uint32(-v), 0, 1).step(uint32(v), 0, 1)
	}
	return h.step(uint32(-v), uint32(uint64(-v)>>32), 10)
}

// text takes a string that is not empty.
func (h phash) text(s string) phash {
	a, b, c := uint32(golden), uint32(golden), uint32(13*golden%(1<<32))+uint32(h)
	word := binary.LittleEndian.Uint32
	for rest := s; ; rest = rest[12:] {
		var block [12]byte
		if copy(block[:], rest) < len(block) {
			_, _, c = mix(a+word(block[:]), b+word(block[4:]), c+uint32(len(s))+word(block[8:])<<8)
			return phash(c)
		}
		a, b, c = mix(a+word(block[:]), b+word(block[4:]), c+word(block[8:]))
	}
}

func (h phash) value() int { return int(h & (1<<27 - 1)) }

// mix is Bob Jenkins's, of 1996.
func mix(a, b, c uint32) (uint32, uint32, uint32) {
	for _, shifts := range [3][3]uint{{13, 8, 13}, {12, 16, 5}, {3, 10, 15}} {
		a = (a - b - c) ^ c>>shifts[0]
		b = (b - c - a) ^ a<<shifts[1]
		c = (c - a - b) ^ b>>shifts[2]
	}
	return a, b, c
}
