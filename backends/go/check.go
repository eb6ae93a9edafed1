package hallmark

import (
	"cmp"
	"context"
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
	c.waitIfOverdue(r.Context())
	k := check{request: r, name: guardName, account: account}
	k.token, k.badToken = c.keys.authenticate(r.Context(), header(r, "Hallmark-Token"))
	var isListed bool
	k.guard, isListed = c.guards()[guardName]
	switch {
	case !isListed:
		k.guard.Enforcement = c.defaultRule(guardName)
		return c.afterFault(&k, fmt.Errorf("the service has not listed a guard named %q", guardName))
	case c.isOffline(&k):
		return c.checkOffline(&k)
	default:
		return c.ask(&k)
	}
}

func (c *Client) waitIfOverdue(ctx context.Context) {
	var attempts []*attempt
	for _, refresher := range c.refreshers {
		if overdue := refresher.ifOverdue(); overdue != nil {
			attempts = append(attempts, overdue)
		}
	}
	for _, attempt := range attempts {
		// The refresher logs a failure, and the check goes on with what is known.
		_ = attempt.wait(ctx)
	}
}

func (c *Client) guards() map[string]guard {
	if c.follower != nil {
		if listed := c.follower.guards.Load(); listed != nil {
			return *listed
		}
	}
	return c.builtIn
}

func (c *Client) isOffline(k *check) bool {
	// Only the service knows an install's account.
	if k.guard.Level != "token" || k.account != "" {
		return false
	}
	return c.follower == nil || c.follower.hasRevocations()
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
	if c.follower.isServiceDown.Load() && !k.enforces("unavailable") {
		return c.afterFault(k, errors.New("the service is down, so guards that observe do not ask it"))
	}
	answer, err := c.verifier.ask(k, c.config.MaxBody)
	var refusal *Refusal
	switch {
	case errors.As(err, &refusal):
		return k.refuse(refusal)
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

// afterFault logs the cause. A known ban still holds when the service cannot be asked.
func (c *Client) afterFault(k *check, fault error) (Verdict, *Refusal) {
	// A client that has hung up is no fault of ours.
	if k.request.Context().Err() == nil {
		c.log.report(fault, c.now())
	}
	if revocation := c.revocationOf(k); revocation != nil && revocation.Code == "revoked" {
		return k.refuse(revocation)
	}
	return k.refuse(unavailable())
}

func (c *Client) revocationOf(k *check) *Refusal {
	if c.follower == nil || k.token == nil {
		return nil
	}
	return c.follower.refusalOf(k.token)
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
