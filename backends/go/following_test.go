package hallmark_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	hallmark "hallmark.example/backends/go"
	"hallmark.example/backends/go/hallmarktest"
)

const (
	appleApp   = "ABCDE12345.com.example.app"
	androidApp = "android:com.example.app"
	keySetPath = "/.well-known/jwks.json"
)

var guards = hallmarktest.Guards{"api": hallmarktest.Token, "proof": hallmarktest.Proof, "pay": hallmarktest.Assertion}

var appConfig = hallmark.Config{Apps: []string{appleApp, androidApp}, PrivateURL: "http://replaced"}

// A backend reaches the real service through a relay that the test can cut, and has a clock of the test's own.
type backend struct {
	*hallmarktest.Service
	t                          *testing.T
	client                     *hallmark.Client
	log                        bytes.Buffer
	skew                       atomic.Int64
	isCutOff, lacksRevocations atomic.Bool
	lock                       sync.Mutex
	calls                      []string
}

func startBackend(t *testing.T, change func(*hallmark.Config)) *backend {
	b := &backend{Service: hallmarktest.Start(t, appConfig, guards), t: t}
	previous := slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(&b.log, nil)))
	t.Cleanup(func() { slog.SetDefault(previous) })
	config := b.Config
	config.URL, config.PrivateURL = b.relay(config.URL), b.relay(config.PrivateURL)
	if change != nil {
		change(&config)
	}
	var err error
	if b.client, err = hallmark.New(config); err != nil {
		t.Fatal(err)
	}
	b.client.UseClock(func() time.Time { return time.Now().Add(time.Duration(b.skew.Load())) })
	t.Cleanup(b.client.Close)
	return b
}

func (b *backend) relay(target string) string {
	parsed, _ := url.Parse(target)
	proxy := httputil.NewSingleHostReverseProxy(parsed)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.lock.Lock()
		b.calls = append(b.calls, r.URL.Path)
		b.lock.Unlock()
		if b.isCutOff.Load() || b.lacksRevocations.Load() && r.URL.Path == "/v1/revocations" {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	b.t.Cleanup(server.Close)
	return server.URL
}

func (b *backend) advance(seconds int64) { b.skew.Add(seconds * int64(time.Second)) }

// refresh also forgets the calls so far.
func (b *backend) refresh() {
	b.t.Helper()
	if err := b.client.Refresh(b.t.Context()); err != nil {
		b.t.Fatal(err)
	}
	b.takeCalls()
}

func (b *backend) takeCalls() []string {
	b.lock.Lock()
	defer b.lock.Unlock()
	calls := b.calls
	b.calls = nil
	slices.Sort(calls)
	return calls
}

func (b *backend) expectCalls(want ...string) {
	b.t.Helper()
	if got := b.takeCalls(); !slices.Equal(got, want) {
		b.t.Errorf("the calls were %v, want %v", got, want)
	}
}

func (b *backend) expect(want, guard string, r *http.Request, account ...string) {
	b.t.Helper()
	verdict, refusal := b.client.Check(r, guard, cmp.Or(account...))
	got := "valid"
	if refusal != nil {
		got = refusal.Code
	} else if !verdict.Valid() {
		got = "observed " + verdict.Refusal.Code
	}
	if got != want {
		b.t.Errorf("%s gave %s, want %s", guard, got, want)
	}
}

func signed(phone *hallmarktest.Phone, guard string) *http.Request {
	return phone.NewRequest(guards[guard], "POST", "/", "")
}

func withToken(token string) *http.Request {
	request := httptest.NewRequest("POST", "/", nil)
	request.Header.Set("Hallmark-Token", token)
	return request
}

func unknownKid() *http.Request {
	return withToken(base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"ES256","typ":"JWT","kid":"new"}`)) + ".AA.AA")
}

func TestAFunctionThatWasFrozenLoadsRevocationsBeforeItAnswers(t *testing.T) {
	b := startBackend(t, nil)
	phone := b.IPhone("")
	b.expect("valid", "api", withToken(phone.Token))
	phone.Revoke()
	b.advance(5)
	b.expect("revoked", "api", withToken(phone.Token))
	b.takeCalls()
	b.expect("revoked", "api", withToken(phone.Token))
	b.expectCalls()
}

func TestWithTheServiceDownOnlyOneRequestWaitsAndTokensStillPass(t *testing.T) {
	b := startBackend(t, nil)
	token := b.Android("").Token
	b.refresh()
	b.isCutOff.Store(true)
	b.advance(1000)
	for range 5 {
		b.expect("valid", "api", withToken(token))
	}
	b.expectCalls(keySetPath, "/v1/guards", "/v1/revocations")
	b.expect("unavailable", "api", unknownKid())
	b.advance(3600)
	b.expect("token_expired", "api", withToken(token))
}

func TestMaxStalenessBoundsTheAgeOfTheRevocations(t *testing.T) {
	b := startBackend(t, func(config *hallmark.Config) { config.MaxStaleness = time.Minute })
	token := b.IPhone("").Token
	b.refresh()
	b.isCutOff.Store(true)
	b.advance(30)
	b.expect("valid", "api", withToken(token))
	b.advance(30)
	b.expect("unavailable", "api", withToken(token))
	b.isCutOff.Store(false)
	b.advance(6)
	b.expect("valid", "api", withToken(token))
}

func TestParallelUnknownKidsCauseOneFetchInThirtySeconds(t *testing.T) {
	b := startBackend(t, func(config *hallmark.Config) { config.PrivateURL, config.Key = "", "" })
	b.refresh()
	for range 2 {
		var group sync.WaitGroup
		for range 50 {
			group.Go(func() { b.expect("token_invalid", "token", unknownKid()) })
		}
		group.Wait()
		b.expectCalls(keySetPath)
		b.advance(30)
	}
}

func TestAStartDuringAnOutageOpensOnlyTheGuardsThatObserveByDefault(t *testing.T) {
	b := startBackend(t, func(config *hallmark.Config) { config.ObserveByDefault = []string{"api"} })
	b.isCutOff.Store(true)
	b.expect("observed unavailable", "api", withToken(""))
	b.expect("unavailable", "pay", withToken(""))
	b.expect("unavailable", "pay", withToken(""))
	if count := strings.Count(b.log.String(), `no guard \"pay\"`); count != 1 {
		t.Errorf("the log has the fault %d times: %s", count, &b.log)
	}
	b.isCutOff.Store(false)
	b.advance(6)
	b.expect("token_missing", "api", withToken(""))
}

func TestAnObservingGuardSkipsAServiceThatIsDownButKeepsKnownBans(t *testing.T) {
	b := startBackend(t, nil)
	honest, banned := b.IPhone(""), b.IPhone("")
	banned.Revoke()
	b.ApplyPolicy("{ guards: { proof: { mode: 'observe' } } }")
	b.refresh()
	b.isCutOff.Store(true)
	b.advance(6)
	b.expect("observed unavailable", "proof", signed(honest, "proof"))
	b.expect("revoked", "proof", signed(banned, "proof"))
	if slices.Contains(b.takeCalls(), "/v1/verify/proof") {
		t.Error("it asked the service")
	}
}

func TestWithTooManyRevocationsTokensGoToTheServiceUntilSomeExpire(t *testing.T) {
	b := startBackend(t, nil)
	b.client.LimitRevocations(1)
	first, second := b.IPhone(""), b.IPhone("")
	first.Revoke()
	b.refresh()
	second.Revoke()
	b.refresh()
	b.expect("revoked", "api", withToken(second.Token))
	b.expectCalls("/v1/verify/api")
	b.advance(2 * 86400)
	b.refresh()
	if count := b.client.CountRevocations(); count != 1 {
		t.Errorf("it holds %d revocations", count)
	}
}

func TestOurOwnMistakeIsUnavailableAndTheLogNamesIt(t *testing.T) {
	for cause, change := range map[string]func(*hallmark.Config){
		"API key is wrong": func(config *hallmark.Config) { config.Key = "wrong" },
		"set TestRoot":     func(config *hallmark.Config) { config.TestRoot = false },
		"answered 404":     func(config *hallmark.Config) { config.PrivateURL = config.URL },
	} {
		t.Run(cause, func(t *testing.T) {
			b := startBackend(t, change)
			b.expect("unavailable", "token", signed(b.IPhone(""), "api"))
			if !strings.Contains(b.log.String(), cause) {
				t.Errorf("the log is %s", &b.log)
			}
		})
	}
}

func TestOnlyTheLibrarysOwnAppsPassAtAnyLevel(t *testing.T) {
	b := startBackend(t, func(config *hallmark.Config) { config.Apps = []string{appleApp} })
	phone := b.Android("")
	for guard := range guards {
		b.expect("wrong_app", guard, signed(phone, guard))
	}
}

func TestAnAccountAtTheTokenLevelIsCheckedByTheService(t *testing.T) {
	b := startBackend(t, nil)
	token := b.IPhone("user-7").Token
	b.expect("valid", "api", withToken(token), "user-7")
	b.expect("account_mismatch", "api", withToken(token), "user-8")
}

func TestWithOnlyThePublicURLTokensPassAndAnAccountIsAFault(t *testing.T) {
	b := startBackend(t, func(config *hallmark.Config) { config.PrivateURL, config.Key = "", "" })
	token := b.IPhone("").Token
	b.expect("valid", "token", withToken(token))
	b.expect("unavailable", "token", withToken(token), "user-7")
	b.expectCalls(keySetPath)
}

func TestAProcessThatHasNeverLoadedRevocationsAsksTheService(t *testing.T) {
	b := startBackend(t, nil)
	phone := b.IPhone("")
	phone.Revoke()
	b.lacksRevocations.Store(true)
	b.expect("revoked", "api", withToken(phone.Token))
}

func TestACancelledContextSkipsNeitherTheRevocationsNorTheService(t *testing.T) {
	b := startBackend(t, nil)
	honest, banned := b.IPhone(""), b.IPhone("")
	b.refresh()
	banned.Revoke()
	b.advance(5)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	b.expect("revoked", "api", withToken(banned.Token).WithContext(cancelled))
	b.expect("valid", "pay", signed(honest, "pay").WithContext(cancelled))
}

func TestAGuardThatAsksTheServiceGetsItsQuotaAndTheInstallsAge(t *testing.T) {
	b := startBackend(t, func(config *hallmark.Config) { config.AskService = []string{"api"} })
	b.ApplyPolicy("{ guards: { api: { quota: { requests: 1, seconds: 60 } } } }")
	token := b.IPhone("").Token
	if verdict, _ := b.client.Check(withToken(token), "api", ""); verdict.InstallAge == nil {
		t.Errorf("the verdict is %+v", verdict)
	}
	b.expect("rate_limited", "api", withToken(token))
}
