package hallmark

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

// guards follows the service's guards.
type guards struct {
	client    *Client
	service   service
	refresher *refresher
	listed    atomic.Pointer[map[string]guard] // nil until the service has answered
}

type guard struct {
	Level       string
	Apps, Kinds []string
	Enforcement rule
}

func newGuards(client *Client, private service) *guards {
	g := &guards{client: client, service: private}
	g.refresher = &refresher{load: g.load, interval: pollInterval, maxAge: pollMaxAge, client: client}
	return g
}

func (g *guards) load(ctx context.Context) error {
	var list struct {
		Guards   map[string]guard
		KeyIDs   []string `json:"key_ids"`
		TestRoot bool     `json:"test_root"`
	}
	if err := g.service.get(ctx, "/v1/guards", &list); err != nil {
		// A wrong key or URL lasts, so the default of the guard named token may not replace its settings.
		var unexpected unexpectedReply
		if errors.As(err, &unexpected) && unexpected.status < 500 {
			g.listed.CompareAndSwap(nil, &map[string]guard{})
		}
		return err
	}
	if list.TestRoot != g.client.config.TestRoot {
		g.listed.Store(&map[string]guard{})
		return errors.New("set TestRoot if the service runs under --test-root, and only then")
	}
	isForeign := func(app string) bool { return !slices.Contains(g.client.config.Apps, app) }
	for name, listed := range list.Guards {
		listed.Apps = slices.DeleteFunc(listed.Apps, isForeign)
		list.Guards[name] = listed
	}
	g.listed.Store(&list.Guards)
	g.client.keys.expect(list.KeyIDs)
	return nil
}
