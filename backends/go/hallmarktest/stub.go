package hallmarktest

import (
	"cmp"
	"net/http"

	hallmark "hallmark.example/backends/go"
)

// A Stub is a [hallmark.Checker] that gives every request the same result. Its zero value passes them all.
type Stub struct {
	Verdict hallmark.Verdict
	// Refusal is enforced. For one that is only observed, set Verdict.Refusal.
	Refusal *hallmark.Refusal
}

// Check fills in the instance and the kind of a passing verdict that lacks them.
func (s Stub) Check(*http.Request, string, string) (hallmark.Verdict, *hallmark.Refusal) {
	if s.Refusal == nil && s.Verdict.Refusal == nil {
		s.Verdict.InstanceID = cmp.Or(s.Verdict.InstanceID, "00000000000000000000000000000000")
		s.Verdict.Kind = cmp.Or(s.Verdict.Kind, "production")
	}
	return s.Verdict, s.Refusal
}
