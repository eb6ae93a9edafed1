package hallmark

import (
	"log/slog"
	"sync"
	"time"
)

// A faultLog logs each message once a minute, because a fault may repeat with every request.
type faultLog struct {
	lock   sync.Mutex
	since  time.Time
	logged map[string]bool
}

func (l *faultLog) report(fault error, now time.Time) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if now.Sub(l.since).Abs() >= time.Minute {
		l.since, l.logged = now, map[string]bool{}
	}
	if !l.logged[fault.Error()] && len(l.logged) < 20 {
		l.logged[fault.Error()] = true
		slog.Error("Hallmark failed", "cause", fault)
	}
}
