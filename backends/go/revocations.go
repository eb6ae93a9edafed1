package hallmark

import (
	"context"
	"maps"
	"net/url"
	"sync"
	"time"
)

// revocations follows the service's revocations.
type revocations struct {
	client    *Client
	service   service
	refresher *refresher
	limit     int
	cursor    string // used only by load

	lock       sync.RWMutex
	entries    map[string]revocation
	completeAt time.Time // zero while some are missing
}

type revocation struct {
	InstanceID   string `json:"instance_id"`
	IssuedBefore int64  `json:"issued_before"`
	Revoked      bool   `json:"revoked"`
	ExpiresAt    int64  `json:"expires_at"`
}

type revocationPage struct {
	Revocations []revocation
	Cursor      string
	More        bool
}

func newRevocations(client *Client, private service) *revocations {
	r := &revocations{client: client, service: private, limit: 100_000, entries: map[string]revocation{}}
	r.refresher = &refresher{load: r.load, interval: pollInterval, maxAge: pollMaxAge, client: client}
	return r
}

// areKnown reports whether they are complete and recent enough to check a token without the service.
func (r *revocations) areKnown() bool {
	r.lock.RLock()
	defer r.lock.RUnlock()
	limit := r.client.config.MaxStaleness
	return !r.completeAt.IsZero() && (limit == 0 || r.client.age(r.completeAt) < limit)
}

func (r *revocations) refusalOf(t *token) *Refusal {
	r.lock.RLock()
	entry, isListed := r.entries[t.verdict.InstanceID]
	r.lock.RUnlock()
	switch {
	case !isListed || t.issuedAt >= entry.IssuedBefore:
		return nil
	case entry.Revoked:
		return NewRefusal("revoked", "An admin has revoked this instance. It cannot be used.")
	default:
		return NewRefusal("unknown_instance", "The token is no longer accepted. Get a new one.")
	}
}

// load may take several attempts for a long list. Each goes on from the last page.
func (r *revocations) load(ctx context.Context) error {
	began := r.client.now()
	r.forgetExpired(began)
	for r.hasRoom() {
		var page revocationPage
		if err := r.service.get(ctx, "/v1/revocations?after="+url.QueryEscape(r.cursor), &page); err != nil {
			return err
		}
		r.add(page, began)
		if !page.More {
			return nil
		}
	}
	r.add(revocationPage{Cursor: r.cursor, More: true}, began)
	return nil
}

func (r *revocations) forgetExpired(now time.Time) {
	r.lock.Lock()
	defer r.lock.Unlock()
	maps.DeleteFunc(r.entries, func(_ string, entry revocation) bool { return entry.ExpiresAt < now.Unix() })
}

func (r *revocations) hasRoom() bool {
	r.lock.RLock()
	defer r.lock.RUnlock()
	return len(r.entries) < r.limit
}

func (r *revocations) add(page revocationPage, asOf time.Time) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, entry := range page.Revocations {
		r.entries[entry.InstanceID] = entry
	}
	r.cursor, r.completeAt = page.Cursor, asOf
	if page.More {
		r.completeAt = time.Time{}
	}
}
