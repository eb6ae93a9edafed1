package hallmark

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// check is one request at one guard.
type check struct {
	request  *http.Request
	name     string
	account  string
	guard    guard
	token    *token   // nil if the request has no token that the service signed
	badToken *Refusal // why token is nil
}

// Check returns the verdict on a request, or the refusal if the guard enforces it. The account is your opaque ID for
// the signed-in user, or empty. Check may replace r.Body with one that gives the same bytes.
func (c *Client) Check(r *http.Request, guardName, account string) (Verdict, *Refusal) {
	c.waitIfOverdue()
	k := check{request: r, name: guardName, account: account}
	k.token, k.badToken = c.keys.authenticate(header(r, "Hallmark-Token"))
	known, isFromService := c.knownGuards()
	var isListed bool
	k.guard, isListed = known[guardName]
	switch {
	case !isListed:
		k.guard.Enforcement = c.defaultRule(guardName)
		return c.afterFault(&k, fmt.Errorf("the service has no guard %q, or its guards are not loaded", guardName))
	case c.isOffline(&k, isFromService):
		return c.checkOffline(&k)
	default:
		return c.ask(&k)
	}
}

func (c *Client) waitIfOverdue() {
	var attempts []*attempt
	for _, refresher := range c.refreshers {
		if overdue := refresher.ifOverdue(); overdue != nil {
			attempts = append(attempts, overdue)
		}
	}
	for _, attempt := range attempts {
		attempt.finish()
	}
}

func (c *Client) knownGuards() (known map[string]guard, isFromService bool) {
	if c.guards != nil {
		if listed := c.guards.listed.Load(); listed != nil {
			return *listed, true
		}
	}
	return c.builtIn, false
}

func (c *Client) isOffline(k *check, hasServiceAnswered bool) bool {
	// Only the service knows an instance's account.
	if k.guard.Level != "token" || k.account != "" || slices.Contains(c.config.AskService, k.name) {
		return false
	}
	if c.revocations == nil || c.revocations.areKnown() {
		return true
	}
	// Asking a service that has never answered would not help.
	return !hasServiceAnswered && c.config.MaxStaleness == 0
}

func (c *Client) checkOffline(k *check) (Verdict, *Refusal) {
	// A ban comes before expiry, because a guard that only observes lets an expired token through.
	if refusal := cmp.Or(k.badToken, c.revocationOf(k)); refusal != nil {
		return k.refuse(refusal)
	}
	if refusal := k.token.refusal(k.guard.Apps, k.guard.Kinds, c.now()); refusal != nil {
		return k.refuse(refusal)
	}
	verdict := k.token.verdict
	// The requests of one token share its flags.
	verdict.Flags = slices.Clone(verdict.Flags)
	return verdict, nil
}

func (c *Client) ask(k *check) (Verdict, *Refusal) {
	if c.verifier == nil {
		return c.afterFault(k, errors.New("naming an account needs PrivateURL and Key"))
	}
	// Waiting for a silent service would slow down a request that passes anyway.
	if c.guards.refresher.hasFailed() && !k.enforces("unavailable") {
		return c.afterFault(k, errors.New("the service is down, so guards that observe do not ask it"))
	}
	answer, err := c.verifier.ask(k, c.config.MaxBody)
	var refusal *Refusal
	switch {
	case errors.As(err, &refusal):
		return k.refuse(cmp.Or(c.knownBan(k), refusal))
	case err != nil:
		return c.afterFault(k, err)
	case answer.verdict.Refusal != nil:
		return outcome(answer.verdict.Refusal, answer.isEnforced)
	case !slices.Contains(c.config.Apps, answer.verdict.AppID):
		return k.refuse(wrongApp(answer.verdict.AppID))
	default:
		return answer.verdict, nil
	}
}

func (c *Client) afterFault(k *check, fault error) (Verdict, *Refusal) {
	c.log.report(fault, c.now())
	return k.refuse(cmp.Or(c.knownBan(k), unavailable()))
}

// knownBan is for a request that the service is not asked about.
func (c *Client) knownBan(k *check) *Refusal {
	if revocation := c.revocationOf(k); revocation != nil && revocation.Code == "revoked" {
		return revocation
	}
	return nil
}

func (c *Client) revocationOf(k *check) *Refusal {
	if c.revocations == nil || k.token == nil {
		return nil
	}
	return c.revocations.refusalOf(k.token)
}

func (k *check) refuse(refusal *Refusal) (Verdict, *Refusal) {
	return outcome(refusal, k.enforces(refusal.Code))
}

func (k *check) enforces(code string) bool {
	return k.guard.Enforcement.enforces(code, bucketOf(k.token.instanceID(), parseAddress(k.request.RemoteAddr)))
}

func outcome(refusal *Refusal, isEnforced bool) (Verdict, *Refusal) {
	if isEnforced {
		return Verdict{}, refusal
	}
	return Verdict{Refusal: refusal}, nil
}
