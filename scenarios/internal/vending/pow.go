package vending

import "math"

// pow returns x to the power y, for a positive x and a result of ordinary size.
// It works to about 100 bits with the four basic operations alone, so it rounds
// as a good C library does, and alike on every processor. [math.Pow] does neither.
func pow(x, y float64) float64 {
	if x == 1 || y == 1 {
		return x
	}
	return exp(ln(x).times(wide{y, 0}))
}

// wide is the unrounded sum of a float and a much smaller one.
type wide struct{ high, low float64 }

var ln2 = wide{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}

func ln(x float64) wide {
	m, twos := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, twos = m+m, twos-1
	}
	// ln m = 2(s + s³/3 + s⁵/5 + …), where s is under 0.18.
	s := exactSum(m, -1).over(exactSum(m, 1))
	square, series := s.times(s), wide{}
	for n := 39.0; n > 0; n -= 2 {
		series = series.times(square).plus(wide{2, 0}.over(wide{n, 0}))
	}
	return series.times(s).plus(ln2.times(wide{float64(twos), 0}))
}

func exp(x wide) float64 {
	twos := math.Round(x.high / ln2.high)
	rest, series := x.plus(ln2.times(wide{-twos, 0})), wide{1, 0}
	for n := 22.0; n > 0; n-- {
		series = series.times(rest).over(wide{n, 0}).plus(wide{1, 0})
	}
	return math.Ldexp(series.high, int(twos))
}

func exactSum(a, b float64) wide {
	sum := a + b
	fromB := sum - a
	return wide{sum, (a - (sum - fromB)) + (b - fromB)}
}

// halves splits x into two floats whose products with others' halves are exact.
func halves(x float64) (high, low float64) {
	spread := float64(x * (1<<27 + 1))
	high = spread - (spread - x)
	return high, x - high
}

func (a wide) plus(b wide) wide {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a wide) times(b wide) wide {
	a1, a2 := halves(a.high)
	b1, b2 := halves(b.high)
	product := float64(a.high * b.high)
	lost := float64(a1*b1) - product + float64(a1*b2) + float64(a2*b1) + float64(a2*b2)
	return exactSum(product, lost+float64(a.high*b.low)+float64(a.low*b.high))
}

func (a wide) over(b wide) wide {
	first := a.high / b.high
	return exactSum(first, a.plus(b.times(wide{-first, 0})).high/b.high)
}
