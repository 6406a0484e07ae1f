package vending

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"lemon/scenarios/sim"
)

func TestCentsRoundsTheExactBinaryValue(t *testing.T) {
	for x, want := range map[float64]float64{2.675: 2.67, 1.005: 1, 1.115: 1.11, 8.345: 8.35, 0.125: 0.13, 0.375: 0.38, -0.125: -0.13, 1e-300: 0, 1e11 + 0.125: 1e11 + 0.13} {
		if got := Cents(x); got != want {
			t.Errorf("Cents(%v) = %v, want %v", x, got, want)
		}
	}
}

func TestQuickRoundingAgreesWithFractions(t *testing.T) {
	rand := sim.NewRand(1, "round", 0)
	for range 30_000 {
		scale := sim.Pick(rand, []uint64{10, 100, 10_000})
		tie := (float64(rand.IntN(1<<rand.IntN(40))) + 0.5) / float64(scale)
		for _, x := range []float64{tie, -tie, math.Nextafter(tie, 0), math.Ldexp(rand.Float64(), rand.IntN(130)-90)} {
			if got, want := round(x, scale), roundLarge(x, scale); got != want {
				t.Fatalf("round(%v, %d) = %v, want %v", x, scale, got, want)
			}
		}
	}
}

// The sum is of the powers worked out to 50 decimal digits, and then rounded.
func TestPowIsCorrectlyRoundedForEveryPriceUpToTwentyDollars(t *testing.T) {
	var bits []byte
	for _, id := range ItemIDs {
		for cents := 1.0; cents <= 2000; cents++ {
			bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(pow(catalog[id].Reference/(cents/100), catalog[id].Elasticity)))
		}
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(bits)); got != "67677252105a685cba55cf57a03d26c9a95783c313043894faaaa74031a3f41b" {
		t.Errorf("the powers have the SHA-256 %s", got)
	}
}

func TestPhashGivesErlangsValues(t *testing.T) {
	weather := func(day, seed int64) phash { return triple().atom(weatherAtom).integer(day).integer(seed) }
	noise := func(day int64, slot string, seed int64) phash { return triple().integer(day).text(slot).integer(seed) }
	delay := func(item string, quantity, day int64) phash {
		return triple().text(item).integer(quantity).integer(day)
	}
	for want, got := range map[int]phash{
		2614250: phash(0).integer(1), 95989426: phash(0).atom(weatherAtom), 108918284: phash(0).text("A1"),
		47718849: weather(1, 1), 35736930: weather(2, 1), 70152408: weather(1, 42), 25903020: weather(365, 2026), 63219090: weather(1, -5),
		101843182: weather(1, 134217727), 89615999: weather(1, 134217728), 40044758: weather(1, 123456789012),
		23165935: noise(1, "A1", 1), 22292576: noise(2, "B3", 42), 95597762: noise(30, "C2", 123456789012),
		120901938: delay("cola", 12, 1), 28324652: delay("energy_drink", 6, 1), 63074575: delay("sparkling_water", 6, 1), 27598097: delay("trail_mix", 6, 7),
	} {
		if got.value() != want {
			t.Errorf("got %d, want %d", got.value(), want)
		}
	}
}
