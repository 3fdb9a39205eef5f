package config

// defaultCost notes whether the user set the cap on cost, and gives it its default if not.
func (l *Limits) defaultCost() {
	l.costChosen = l.CostUSD > 0
	if !l.costChosen {
		l.CostUSD = Default().Limits.CostUSD
	}
}

// BilledOnly reports whether the cap on cost leaves out what a subscription covers.
// The default cap does. One that the user set counts every reported cost.
func (l Limits) BilledOnly() bool { return !l.costChosen }

// Counted returns how much of a cost counts against the cap. estimated is the
// part of it that a subscription covers.
func (l Limits) Counted(cost, estimated float64) float64 {
	if l.BilledOnly() {
		return max(0, cost-estimated)
	}
	return cost
}
