package hallmark

import "time"

// UseClock gives the client a test's clock, and no timers, as in a frozen function.
func (c *Client) UseClock(now func() time.Time) {
	c.now, c.after = now, func(time.Duration, func()) {}
}

func (c *Client) LimitRevocations(limit int) { c.revocations.limit = limit }

func (c *Client) CountRevocations() int { return len(c.revocations.entries) }
