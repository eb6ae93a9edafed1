// Package hallmark checks that a request comes from your genuine app on a genuine phone.
package hallmark

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A Client checks requests for one service. Make one, and share it. It makes no call until it is first used.
type Client struct {
	config      Config
	now         func() time.Time
	after       func(time.Duration, func())
	log         faultLog
	transport   *http.Transport
	keys        *keys
	guards      *guards // nil without a private URL, as are the next two
	revocations *revocations
	verifier    *verifier
	refreshers  []*refresher
	builtIn     map[string]guard
}

// New returns an error that names the field if the config is wrong.
func New(config Config) (*Client, error) {
	config, err := config.checked()
	if err != nil {
		return nil, fmt.Errorf("hallmark: %w", err)
	}
	c := &Client{config: config, now: time.Now, transport: newTransport()}
	c.after = func(delay time.Duration, work func()) { time.AfterFunc(delay, work) }
	c.keys = newKeys(c)
	c.refreshers = []*refresher{c.keys.refresher}
	if config.PrivateURL != "" {
		private := service{url: config.PrivateURL, key: config.Key, transport: c.transport}
		c.guards, c.revocations = newGuards(c, private), newRevocations(c, private)
		c.verifier = &verifier{service: private, timeout: config.Timeout}
		c.refreshers = append(c.refreshers, c.guards.refresher, c.revocations.refresher)
	}
	c.builtIn = map[string]guard{defaultGuard: {
		Level: "token", Apps: config.Apps, Kinds: []string{"production"}, Enforcement: c.defaultRule(defaultGuard),
	}}
	return c, nil
}

// Refresh loads the keys, guards and revocations now, and returns the cause if it cannot.
func (c *Client) Refresh(ctx context.Context) error {
	var errs []error
	for _, refresher := range c.refreshers {
		errs = append(errs, refresher.start().wait(ctx))
	}
	return errors.Join(errs...)
}

// Close ends the background polling. A later check starts it again.
func (c *Client) Close() {
	for _, refresher := range c.refreshers {
		refresher.stop()
	}
	c.transport.CloseIdleConnections()
}

func (c *Client) defaultRule(name string) rule {
	if slices.Contains(c.config.ObserveByDefault, name) {
		return rule{Mode: "observe", Percent: 100}
	}
	return rule{Mode: "enforce", Percent: 100}
}

// age uses the wall clock, because the monotonic one may stop while a function is frozen.
func (c *Client) age(since time.Time) time.Duration {
	return c.now().Round(0).Sub(since).Abs()
}
