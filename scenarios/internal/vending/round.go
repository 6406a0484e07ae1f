package vending

import (
	"math"
	"math/big"
	"math/bits"
)

// Cents rounds an amount to two decimals.
func Cents(x float64) float64 { return round(x, 100) }

// round takes the exact binary value of x to the nearest multiple of 1/scale,
// ties away from zero. So 2.675, which is a little less than that, gives 2.67.
// scale is at most 10,000.
func round(x float64, scale uint64) float64 {
	size := math.Abs(x)
	if size >= 1e11 {
		return roundLarge(x, scale)
	}
	// size is mantissa / 2^(shift+1), so this counts whole halves of a step.
	fraction, exponent := math.Frexp(size)
	high, low := bits.Mul64(uint64(fraction*(1<<53)), scale)
	shift := uint(52 - exponent)
	halves := high<<(64-shift) | low>>shift
	if shift > 64 {
		halves = high >> (shift - 64)
	}
	if halves == 0 {
		return 0
	}
	return math.Copysign(float64((halves+1)/2)/float64(scale), x)
}

// roundLarge is for when the count of steps may not fit a float.
func roundLarge(x float64, scale uint64) float64 {
	steps, exact := new(big.Int).SetUint64(scale), new(big.Rat).SetFloat64(math.Abs(x))
	if exact == nil {
		return x
	}
	exact.Mul(exact, new(big.Rat).SetInt(steps)).Add(exact, big.NewRat(1, 2))
	rounded, _ := new(big.Rat).SetFrac(new(big.Int).Quo(exact.Num(), exact.Denom()), steps).Float64()
	return math.Copysign(rounded, x)
}
