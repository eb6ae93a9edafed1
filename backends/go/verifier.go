package hallmark

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// This is well under the service's limit on a body, so no client can provoke a reply that looks like our own fault.
const questionLimit = 64 * 1024

// A verifier asks /v1/verify about requests.
type verifier struct {
	service service
	timeout time.Duration
}

type question struct {
	Method    string `json:"method"`
	URL       string `json:"url"`
	BodyHash  []byte `json:"body_sha256,omitempty"`
	Token     string `json:"token,omitempty"`
	Proof     string `json:"proof,omitempty"`
	Assertion string `json:"assertion,omitempty"`
	Account   string `json:"account,omitempty"`
	Address   string `json:"address,omitempty"`
}

type answer struct {
	verdict    Verdict
	isEnforced bool
}

// ask returns a *Refusal as its error if the request cannot be put to the service.
func (v *verifier) ask(k *check, maxBody int64) (answer, error) {
	content, err := encodeQuestion(k, maxBody)
	if err != nil {
		return answer{}, err
	}
	headers := http.Header{"Content-Type": {"application/json"}}
	for _, name := range []string{"Traceparent", "Hallmark-Unavailable"} {
		if value := header(k.request, name); plainForm.MatchString(value) {
			headers.Set(name, value)
		}
	}
	// A client could cancel its context to turn a refusal into one that the guard only observes.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(k.request.Context()), v.timeout)
	defer cancel()
	path := "/v1/verify/" + k.name
	reply, err := v.service.call(ctx, http.MethodPost, path, headers, content)
	if err != nil {
		return answer{}, err
	}
	return readAnswer(reply, path)
}

func encodeQuestion(k *check, maxBody int64) ([]byte, error) {
	r := k.request
	url, err := wholeURL(r)
	if err != nil {
		return nil, err
	}
	q := question{
		Method: r.Method, URL: url, Account: k.account,
		Token: header(r, "Hallmark-Token"), Proof: header(r, "Hallmark-Proof"), Assertion: header(r, "Hallmark-Assertion"),
	}
	if address := parseAddress(r.RemoteAddr); address.IsValid() {
		q.Address = address.String()
	}
	if k.guard.Level != "token" && (q.Proof != "" || q.Assertion != "") {
		if q.BodyHash, err = hashBody(r, maxBody); err != nil {
			return nil, err
		}
	}
	content, err := json.Marshal(q)
	if len(content) > questionLimit {
		return nil, NewRefusal("too_large", fmt.Sprintf("The request's URL and evidence are over %d bytes long.", questionLimit))
	}
	return content, err
}

func readAnswer(reply reply, path string) (answer, error) {
	var fields struct {
		InstanceID string `json:"instance_id"`
		AppID      string `json:"app_id"`
		Kind       string
		Flags      []string
		InstallAge *int64 `json:"install_age"`
		RiskMetric *int   `json:"risk_metric"`
		Refusal
	}
	// A reply with no mode is about this backend, such as a 401 for its key. The app must not see it.
	mode := reply.header.Get("Hallmark-Mode")
	if mode == "" || json.Unmarshal(reply.body, &fields) != nil {
		return answer{}, reply.unexpected(path)
	}
	if reply.status == http.StatusOK {
		verdict := Verdict{InstanceID: fields.InstanceID, AppID: fields.AppID, Kind: fields.Kind, Flags: fields.Flags}
		verdict.InstallAge, verdict.RiskMetric = fields.InstallAge, fields.RiskMetric
		return answer{verdict: verdict}, nil
	}
	refusal := &fields.Refusal
	refusal.Status = reply.status
	if reply.status >= 500 {
		refusal.Status = http.StatusServiceUnavailable
	}
	refusal.RetryAfter = reply.header.Get("Retry-After")
	refusal.RequestID = reply.header.Get("Hallmark-Request-ID")
	return answer{verdict: Verdict{Refusal: refusal}, isEnforced: mode != "observe"}, nil
}
