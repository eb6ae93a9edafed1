package hallmark

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const replyLimit = 1 << 20

// A service is one of the service's listeners.
type service struct {
	url, key  string
	transport http.RoundTripper
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// newTransport keeps connections for less than the service's default of 75 seconds. It uses no proxy, follows no
// redirect, and never sends a POST twice.
func newTransport() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: 10 * time.Second}
}

func (s service) get(ctx context.Context, path string, result any) error {
	reply, err := s.call(ctx, http.MethodGet, path, http.Header{}, nil)
	if err != nil {
		return err
	}
	if reply.status != http.StatusOK || json.Unmarshal(reply.body, result) != nil {
		return reply.unexpected(path)
	}
	return nil
}

func (s service) call(ctx context.Context, method, path string, header http.Header, body []byte) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header = header
	if s.key != "" {
		header.Set("Authorization", "Bearer "+s.key)
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return reply{}, fmt.Errorf("%s gave no reply: %w", s.url, err)
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(io.LimitReader(response.Body, replyLimit))
	if err != nil {
		return reply{}, fmt.Errorf("%s gave no whole reply: %w", s.url, err)
	}
	return reply{status: response.StatusCode, header: response.Header, body: content}, nil
}

func (r reply) unexpected(path string) error {
	var problem Refusal
	// A reply that is not the service's has no detail.
	_ = json.Unmarshal(r.body, &problem)
	route, _, _ := strings.Cut(path, "?")
	return unexpectedReply{fmt.Errorf("%s answered %d: %s", route, r.status, cmp.Or(problem.Detail, "check the URL")), r.status}
}

type unexpectedReply struct {
	error
	status int
}
