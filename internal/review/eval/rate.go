package eval

import (
	"encoding/json"
	"math"
)

// Rate is how often something happened in a number of chances.
type Rate struct {
	Count, Of int
}

func (r *Rate) add(happened bool) {
	r.Of++
	if happened {
		r.Count++
	}
}

// Interval returns the 95% Wilson score interval, which stays honest for few
// chances and for counts of none or all.
func (r Rate) Interval() (low, high float64) {
	if r.Of == 0 {
		return 0, 1
	}
	const z = 1.959964
	n := float64(r.Of)
	p := float64(r.Count) / n
	centre, spread := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	scale := 1 + z*z/n
	return max(0, (centre-spread)/scale), min(1, (centre+spread)/scale)
}

// apart reports whether the intervals of two rates do not overlap.
func (r Rate) apart(other Rate) bool {
	low, high := r.Interval()
	otherLow, otherHigh := other.Interval()
	return high < otherLow || otherHigh < low
}

// MarshalJSON adds the interval.
func (r Rate) MarshalJSON() ([]byte, error) {
	low, high := r.Interval()
	return json.Marshal(struct {
		Count int     `json:"count"`
		Of    int     `json:"of"`
		Low   float64 `json:"low"`
		High  float64 `json:"high"`
	}{r.Count, r.Of, math.Round(low*1e4) / 1e4, math.Round(high*1e4) / 1e4})
}
