package hallmark

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A follower follows the service's guards and revocations.
type follower struct {
	client          *Client
	service         service
	refresher       *refresher
	revocationLimit int
	guards          atomic.Pointer[map[string]guard] // nil until the service has listed them
	isServiceDown   atomic.Bool
	cursor          string // used only by load

	lock        sync.RWMutex
	revocations map[string]revocation
	isBehind    bool
	completeAt  time.Time
}

type guard struct {
	Level       string
	Apps, Kinds []string
	Enforcement rule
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

func newFollower(client *Client, private service) *follower {
	f := &follower{client: client, service: private, revocationLimit: 100_000, revocations: map[string]revocation{}}
	f.refresher = &refresher{load: f.load, interval: 2 * time.Second, maxAge: 5 * time.Second, client: client}
	return f
}

// hasRevocations reports whether the known revocations are enough to check a token without the service.
func (f *follower) hasRevocations() bool {
	f.lock.RLock()
	defer f.lock.RUnlock()
	limit := f.client.config.MaxStaleness
	return !f.isBehind && (limit == 0 || f.client.age(f.completeAt) < limit)
}

func (f *follower) refusalOf(t *token) *Refusal {
	f.lock.RLock()
	entry, isListed := f.revocations[t.verdict.InstanceID]
	f.lock.RUnlock()
	switch {
	case !isListed || t.issuedAt >= entry.IssuedBefore:
		return nil
	case entry.Revoked:
		return NewRefusal("revoked", "An administrator has revoked this key. It cannot be used.")
	default:
		return NewRefusal("unknown_instance", "The token is no longer accepted. Get a new one.")
	}
}

func (f *follower) load(ctx context.Context) error {
	var list struct {
		Guards   map[string]guard
		TestRoot bool `json:"test_root"`
	}
	err := f.service.get(ctx, "/v1/guards", &list)
	f.isServiceDown.Store(err != nil)
	if err != nil {
		return err
	}
	if list.TestRoot != f.client.config.TestRoot {
		f.guards.Store(&map[string]guard{})
		return errors.New("set TestRoot if the service runs under --test-root, and only then")
	}
	for name, listed := range list.Guards {
		listed.Apps = slices.DeleteFunc(listed.Apps, func(app string) bool { return !slices.Contains(f.client.config.Apps, app) })
		list.Guards[name] = listed
	}
	f.guards.Store(&list.Guards)
	return f.loadRevocations(ctx)
}

// loadRevocations may take several attempts for a long list. Each goes on from the last page.
func (f *follower) loadRevocations(ctx context.Context) error {
	began := f.client.now()
	f.forgetExpired(began)
	for f.hasRoom() {
		var page revocationPage
		if err := f.service.get(ctx, "/v1/revocations?after="+url.QueryEscape(f.cursor), &page); err != nil {
			return err
		}
		f.add(page, began)
		if !page.More {
			return nil
		}
	}
	f.add(revocationPage{Cursor: f.cursor, More: true}, began)
	return nil
}

func (f *follower) forgetExpired(now time.Time) {
	f.lock.Lock()
	defer f.lock.Unlock()
	maps.DeleteFunc(f.revocations, func(_ string, entry revocation) bool { return entry.ExpiresAt < now.Unix() })
}

func (f *follower) hasRoom() bool {
	f.lock.RLock()
	defer f.lock.RUnlock()
	return len(f.revocations) < f.revocationLimit
}

func (f *follower) add(page revocationPage, asOf time.Time) {
	f.lock.Lock()
	defer f.lock.Unlock()
	for _, entry := range page.Revocations {
		f.revocations[entry.InstanceID] = entry
	}
	f.cursor, f.isBehind = page.Cursor, page.More
	if !page.More {
		f.completeAt = asOf
	}
}
