package hallmark

import (
	"context"
	"net/http"
)

// A Checker is a [Client], or in unit tests a stub.
type Checker interface {
	Check(r *http.Request, guardName, account string) (Verdict, *Refusal)
}

// An Option changes a guard.
type Option func(*guardOptions)

type guardOptions struct {
	account func(*http.Request) string
}

type verdictKey struct{}

// passedKey marks a request that has passed a guard. A second check of it would be a replay.
type passedKey struct{ guard, account string }

// WithAccount names the signed-in account of each request. The function returns "" if there is none.
func WithAccount(account func(*http.Request) string) Option {
	return func(options *guardOptions) { options.account = account }
}

// Guard returns middleware that checks each request at the named guard, and answers those that it refuses.
// It panics if the client cannot use a guard of that name.
func Guard(checker Checker, name string, options ...Option) func(http.Handler) http.Handler {
	if client, isClient := checker.(*Client); isClient {
		if err := client.config.validateGuard(name); err != nil {
			panic("hallmark: " + err.Error())
		}
	}
	chosen := guardOptions{account: func(*http.Request) string { return "" }}
	for _, option := range options {
		option(&chosen)
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			key := passedKey{name, chosen.account(r)}
			verdict, hasPassed := r.Context().Value(key).(Verdict)
			if !hasPassed {
				var refusal *Refusal
				if verdict, refusal = checker.Check(r, name, key.account); refusal != nil {
					refusal.ServeHTTP(w, r)
					return
				}
			}
			ctx := context.WithValue(r.Context(), key, verdict)
			next.ServeHTTP(w, r.WithContext(context.WithValue(ctx, verdictKey{}, verdict)))
		})
	}
}

// VerdictFrom returns the verdict on a request that has passed [Guard]. For any other request it is not valid.
func VerdictFrom(ctx context.Context) Verdict {
	verdict, _ := ctx.Value(verdictKey{}).(Verdict)
	return verdict
}
