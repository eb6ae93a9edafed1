package hallmark_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	hallmark "hallmark.example/backends/go"
	"hallmark.example/backends/go/hallmarktest"
)

var echo = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = fmt.Fprintf(w, "%s %s", hallmark.VerdictFrom(r.Context()).AppID, body)
})

func expectReply(t *testing.T, handler http.Handler, r *http.Request, want string) {
	t.Helper()
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, r)
	if got := fmt.Sprint(recorder.Code, " ", cmp.Or(recorder.Header().Get("Hallmark-Error"), recorder.Body.String())); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAGuardBehindStripPrefixChecksTheWholePathOnce(t *testing.T) {
	service := hallmarktest.Start(t, appConfig, guards)
	pay := hallmark.Guard(service.Client, "pay")
	handler := http.StripPrefix("/v1", pay(pay(echo)))
	request := service.IPhone("").NewRequest(hallmarktest.Assertion, "POST", "/v1/a%2Fb?q=%41", "5")
	expectReply(t, handler, request, "200 "+appleApp+" 5")
}

func TestAFormThatWasParsedEarlierNeverPassesAsAnEmptyBody(t *testing.T) {
	service := hallmarktest.Start(t, appConfig, guards)
	for _, length := range []int64{10, -1} {
		request := service.IPhone("").NewRequest(hallmarktest.Assertion, "POST", "/", "")
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Body, request.ContentLength = io.NopCloser(strings.NewReader("amount=500")), length
		if request.FormValue("amount") != "500" {
			t.Fatal("the form was not parsed")
		}
		expectReply(t, hallmark.Guard(service.Client, "pay")(echo), request, "503 unavailable")
	}
}

func TestTheHelperGivesARevokedPhoneAndAnExpiredToken(t *testing.T) {
	service := hallmarktest.Start(t, appConfig, guards)
	revoked, expired := service.Android(""), service.IPhone("")
	revoked.Revoke()
	expired.ExpireToken()
	for _, guard := range []string{"api", "proof"} {
		expectReply(t, hallmark.Guard(service.Client, guard)(echo), signed(revoked, guard), "403 revoked")
		expectReply(t, hallmark.Guard(service.Client, guard)(echo), signed(expired, guard), "403 token_expired")
	}
}

func TestTheStubNeedsNoBinary(t *testing.T) {
	passing := hallmarktest.Stub{Verdict: hallmark.Verdict{AppID: appleApp}}
	expectReply(t, hallmark.Guard(passing, "pay")(echo), withToken(""), "200 "+appleApp+" ")
	refusing := hallmarktest.Stub{Refusal: hallmark.NewRefusal("rate_limited", "")}
	expectReply(t, hallmark.Guard(refusing, "pay")(echo), withToken(""), "429 rate_limited")
}

func TestARequestThatPassedNoGuardIsNotValid(t *testing.T) {
	if hallmark.VerdictFrom(t.Context()).Valid() {
		t.Error("it is valid")
	}
}

func TestABadConfigIsRefusedWithItsCause(t *testing.T) {
	for cause, change := range map[string]func(*hallmark.Config){
		"URL must be like":        func(c *hallmark.Config) { c.URL = "https://user:secret@attest.example.com" },
		"PrivateURL must be like": func(c *hallmark.Config) { c.PrivateURL = "http://127.0.0.1:port" },
		"at least one":            func(c *hallmark.Config) { c.Apps = nil },
		"set TestRoot":            func(c *hallmark.Config) { c.Apps = []string{"test:" + appleApp} },
		"both PrivateURL and Key": func(c *hallmark.Config) { c.Key = "" },
		"Key must be":             func(c *hallmark.Config) { c.Key = "a secret\r\nHeader: 1" },
		"MaxStaleness needs":      func(c *hallmark.Config) { c.PrivateURL, c.Key, c.MaxStaleness = "", "", 1 },
		"not a guard's name":      func(c *hallmark.Config) { c.ObserveByDefault = []string{"a/b"} },
		"Timeout must":            func(c *hallmark.Config) { c.Timeout = 3 },
	} {
		config := hallmark.Config{URL: " http://127.0.0.1:1/\n", Apps: []string{appleApp}, PrivateURL: "http://127.0.0.1:1", Key: "k\n"}
		change(&config)
		_, err := hallmark.New(config)
		if message := fmt.Sprint(err); !strings.Contains(message, cause) || strings.Contains(message, "secret") {
			t.Errorf("got %q, want %q", message, cause)
		}
	}
}

func TestANamedGuardNeverFallsBackToCheckingOnlyTheToken(t *testing.T) {
	client, _ := hallmark.New(hallmark.Config{URL: "http://127.0.0.1:1", Apps: []string{appleApp}})
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "needs PrivateURL and Key") {
			t.Errorf("got %q", message)
		}
	}()
	hallmark.Guard(client, "pay")
}
