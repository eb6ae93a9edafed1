package hallmark

import (
	"context"
	"sync"
	"time"
)

const (
	refreshTimeout = 2 * time.Second
	pollInterval   = 2 * time.Second
	pollMaxAge     = 5 * time.Second
	retryInterval  = 2 * time.Second
)

// A refresher calls load at an interval, from its first use.
//
// A serverless platform freezes timers between requests. So a request that finds no recent attempt waits for one.
// A failed attempt counts too, which keeps requests from waiting for a service that is down.
type refresher struct {
	load             func(context.Context) error
	interval, maxAge time.Duration
	client           *Client

	loading     sync.Mutex // held while load runs
	lock        sync.Mutex // guards the fields below
	attemptedAt time.Time
	failure     error
	latest      *attempt // nil once stopped
}

type attempt struct {
	began time.Time
	done  chan struct{}
	err   error
}

// finish does not end with a request's context. A client can cancel that by closing half of its connection, and still
// get its reply. The refresher logs and remembers a failure.
func (a *attempt) finish() { <-a.done }

func (a *attempt) wait(ctx context.Context) error {
	select {
	case <-a.done:
		return a.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ifOverdue returns nil if there has been a recent attempt.
func (r *refresher) ifOverdue() *attempt {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.client.age(r.attemptedAt) <= r.maxAge {
		return nil
	}
	if r.latest != nil && r.client.age(r.latest.began) <= r.maxAge {
		return r.latest
	}
	return r.startLocked()
}

// start returns an attempt that begins after this call.
func (r *refresher) start() *attempt {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.startLocked()
}

func (r *refresher) hasFailed() bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.failure != nil
}

func (r *refresher) stop() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.latest, r.attemptedAt = nil, time.Time{}
}

func (r *refresher) startLocked() *attempt {
	r.latest = &attempt{began: r.client.now(), done: make(chan struct{})}
	go r.run(r.latest)
	return r.latest
}

func (r *refresher) run(a *attempt) {
	defer close(a.done)
	r.loading.Lock()
	defer r.loading.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), refreshTimeout)
	defer cancel()
	interval := r.interval
	if a.err = r.load(ctx); a.err != nil {
		r.client.log.report(a.err, r.client.now())
		interval = retryInterval
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	r.failure = a.err
	if r.latest != nil {
		r.attemptedAt = a.began
		r.client.after(interval-r.client.age(a.began), func() { r.startAfter(a) })
	}
}

// startAfter does nothing if another attempt has begun since, or if the refresher has stopped.
func (r *refresher) startAfter(previous *attempt) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.latest == previous {
		r.startLocked()
	}
}
