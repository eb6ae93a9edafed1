package hallmarktest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
)

// A Phone is an emulated phone that has enrolled, and holds a token.
type Phone struct {
	InstanceID string `json:"instance_id"`
	Token      string `json:"token"`

	service *Service
	name    string
}

// IPhone enrols a new iPhone with the first Apple app. The account may be empty.
func (s *Service) IPhone(account string) *Phone {
	s.t.Helper()
	return s.enrol("Apple", slices.IndexFunc(s.Config.Apps, func(app string) bool { return !isAndroid(app) }), account)
}

// Android enrols a new Android phone with the first Android app. The account may be empty.
func (s *Service) Android(account string) *Phone {
	s.t.Helper()
	return s.enrol("Android", slices.IndexFunc(s.Config.Apps, isAndroid), account)
}

func (s *Service) enrol(platform string, appIndex int, account string) *Phone {
	s.t.Helper()
	if appIndex < 0 {
		s.t.Fatalf("Start was given no %s app.", platform)
	}
	phone := &Phone{service: s, name: "--phone=" + rand.Text()}
	args := []string{"emulate", "enrol", phone.name, "--app", s.Config.Apps[appIndex], "--url", s.Config.URL}
	if account != "" {
		args = append(args, "--account="+account)
	}
	s.require(json.Unmarshal([]byte(s.Run(args...)), phone))
	return phone
}

// NewRequest returns a request for a handler, as [httptest.NewRequest] does, with the headers that the SDK would send.
func (p *Phone) NewRequest(level Level, method, target, body string) *http.Request {
	p.service.t.Helper()
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	p.Sign(request, level)
	return request
}

// Sign adds the headers that the SDK would send with this request.
func (p *Phone) Sign(r *http.Request, level Level) {
	s := p.service
	s.t.Helper()
	var body []byte
	if r.Body != nil && r.Body != http.NoBody {
		var err error
		body, err = io.ReadAll(r.Body)
		s.require(err)
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	printed := s.Run("emulate", "headers", "https://"+r.Host+r.URL.RequestURI(), p.name, "--method", r.Method,
		"--level", string(level), "--body-file", s.write(rand.Text(), body), "--with-token", "--token", p.Token)
	for line := range strings.SplitSeq(printed, "\n") {
		name, value, _ := strings.Cut(line, ": ")
		r.Header.Set(name, value)
	}
}

// Revoke revokes the phone, which goes on sending its last token.
func (p *Phone) Revoke() {
	s := p.service
	s.t.Helper()
	s.Run("instances", "revoke", p.InstanceID)
	s.require(s.Client.Refresh(s.t.Context()))
}

// ExpireToken replaces the phone's token with one that has expired.
func (p *Phone) ExpireToken() {
	p.service.t.Helper()
	p.Token = p.service.Run("emulate", "expire", p.Token, "--test-root", "root.pem")
}
