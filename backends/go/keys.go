package hallmark

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const unknownKeyInterval = 30 * time.Second

// keys keeps the service's public keys current.
type keys struct {
	client    *Client
	service   service
	refresher *refresher
	set       atomic.Pointer[keySet]
	document  json.RawMessage // used only by load

	lock            sync.Mutex
	unknownKeyFetch *attempt
}

func newKeys(client *Client) *keys {
	k := &keys{client: client, service: service{url: client.config.URL, transport: client.transport}}
	k.refresher = &refresher{load: k.load, interval: time.Minute, maxAge: 5 * time.Minute, client: client}
	return k
}

// authenticate returns either a token or a refusal.
func (k *keys) authenticate(text string) (*token, *Refusal) {
	if text == "" {
		return nil, NewRefusal("token_missing", "The request has no Hallmark-Token header.")
	}
	if k.set.Load() == nil {
		return nil, unavailable()
	}
	if verified, refusal := k.set.Load().authenticate(text); verified != nil || refusal != nil {
		return verified, refusal
	}
	k.fetchForUnknownKey().finish()
	if verified, refusal := k.set.Load().authenticate(text); verified != nil || refusal != nil {
		return verified, refusal
	}
	// The key may be a new one that the failed fetch would have brought.
	if k.refresher.hasFailed() {
		return nil, unavailable()
	}
	return nil, notSigned()
}

// expect drops a leaked key at once, whatever unknown kids have arrived.
func (k *keys) expect(keyIDs []string) {
	if set := k.set.Load(); set != nil && !slices.Equal(slices.Sorted(maps.Keys(set.keys)), slices.Sorted(slices.Values(keyIDs))) {
		k.refresher.start()
	}
}

// fetchForUnknownKey gives one fetch to all that ask within an interval, because anyone can send an unknown kid.
func (k *keys) fetchForUnknownKey() *attempt {
	k.lock.Lock()
	defer k.lock.Unlock()
	if k.unknownKeyFetch == nil || k.client.age(k.unknownKeyFetch.began) >= unknownKeyInterval {
		k.unknownKeyFetch = k.refresher.start()
	}
	return k.unknownKeyFetch
}

func (k *keys) load(ctx context.Context) error {
	var document json.RawMessage
	if err := k.service.get(ctx, "/.well-known/jwks.json", &document); err != nil {
		return err
	}
	// An unchanged key set keeps its cache of tokens.
	if bytes.Equal(document, k.document) {
		return nil
	}
	set, err := parseKeySet(document, k.client.config.TestRoot)
	if err != nil {
		return err
	}
	k.set.Store(set)
	k.document = document
	return nil
}
