package text

import "fmt"

// EstimateNote follows a cost that a subscription covers.
const EstimateNote = "(estimate, not billed)"

// Cost words a cost in dollars, of which a subscription covers the estimated part.
func Cost(usd, estimated float64) string {
	const rounding = 1e-9
	switch {
	case estimated <= 0:
		return dollars(usd)
	case usd-estimated < rounding:
		return dollars(estimated) + " " + EstimateNote
	}
	return dollars(usd-estimated) + " and " + dollars(estimated) + " " + EstimateNote
}

// dollars never shows a cost as none.
func dollars(usd float64) string {
	if 0 < usd && usd < 0.01 {
		return fmt.Sprintf("$%.2g", max(usd, 0.0001))
	}
	return fmt.Sprintf("$%.2f", usd)
}
