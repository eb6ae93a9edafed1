package hallmark

import (
	"encoding/json"
	"net/http"
)

// A Verdict is what a handler learns about a request. If the guard only observed a refusal, only Refusal is set.
type Verdict struct {
	InstanceID string
	AppID      string
	Kind       string
	Flags      []string
	// InstallAge is the seconds since the instance enrolled. Only the service knows this and the risk metric.
	InstallAge *int64
	RiskMetric *int
	Refusal    *Refusal
}

// Valid reports whether the request passed its check.
func (v Verdict) Valid() bool { return v.InstanceID != "" }

// A Refusal says why a request did not pass. As an [http.Handler], it answers the app as the SDKs expect.
type Refusal struct {
	Status     int    `json:"status"`
	Code       string `json:"code"`
	Action     string `json:"action"`
	Detail     string `json:"detail"`
	RetryAfter string `json:"-"`
	// RequestID finds the line in the service's log, if the service made this refusal.
	RequestID string `json:"-"`
}

// NewRefusal returns a refusal with the status and the action that belong to its code.
func NewRefusal(code, detail string) *Refusal {
	refusal := &Refusal{Status: http.StatusForbidden, Code: code, Action: "stop", Detail: detail}
	switch code {
	case "token_missing", "token_invalid", "token_expired", "proof_expired", "unknown_instance":
		refusal.Action = "renew"
	case "malformed":
		refusal.Status = http.StatusBadRequest
	case "too_large":
		refusal.Status = http.StatusRequestEntityTooLarge
	case "rate_limited":
		refusal.Status, refusal.Action, refusal.RetryAfter = http.StatusTooManyRequests, "retry", "1"
	case "unavailable":
		refusal.Status, refusal.Action, refusal.RetryAfter = http.StatusServiceUnavailable, "retry", "1"
	}
	return refusal
}

func (r *Refusal) Error() string { return r.Code + ": " + r.Detail }

func (r *Refusal) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	for name, value := range map[string]string{
		"Content-Type":        "application/problem+json",
		"Cache-Control":       "no-store",
		"Hallmark-Error":      r.Code,
		"Hallmark-Action":     r.Action,
		"Hallmark-Request-ID": r.RequestID,
		"Retry-After":         r.RetryAfter,
	} {
		if value != "" {
			w.Header().Set(name, value)
		}
	}
	w.WriteHeader(r.Status)
	// This fails only if the client has gone.
	_ = json.NewEncoder(w).Encode(r)
}

// unavailable tells the app nothing about our own faults. Their causes go to the log.
func unavailable() *Refusal {
	return NewRefusal("unavailable", "The request cannot be checked just now. Try again shortly.")
}

func wrongApp(appID string) *Refusal {
	return NewRefusal("wrong_app", "The evidence is for "+appID+", which is not accepted here.")
}
