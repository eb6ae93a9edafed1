package hallmark

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
	"strings"
)

var hostForm = regexp.MustCompile(`^[\w.:\[\]-]+$`)

// header joins the values of a repeated header, so that none of them passes.
func header(r *http.Request, name string) string {
	return strings.Join(r.Header.Values(name), ", ")
}

func wholeURL(r *http.Request) (string, error) {
	// A client chooses the host, and could otherwise move part of the signed path into it.
	if !hostForm.MatchString(r.Host) {
		return "", NewRefusal("request_mismatch", "The request's Host header is not a host name.")
	}
	// Unlike URL, RequestURI keeps the prefix that http.StripPrefix removes.
	target := r.RequestURI
	if !strings.HasPrefix(target, "/") {
		target = r.URL.RequestURI()
	}
	if !strings.HasPrefix(target, "/") {
		return "", NewRefusal("request_mismatch", "The request's path does not start with a slash.")
	}
	return "https://" + r.Host + target, nil
}

// hashBody leaves the whole body for the handler, even if it is over the limit.
func hashBody(r *http.Request, limit int64) ([]byte, error) {
	original := r.Body
	if original == nil {
		original = http.NoBody
	}
	body, err := io.ReadAll(io.LimitReader(original, min(limit, math.MaxInt64-1)+1))
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), original), original}
	switch {
	case err != nil:
		return nil, NewRefusal("malformed", "The request's body was cut short.")
	case int64(len(body)) > limit:
		return nil, NewRefusal("too_large", fmt.Sprintf("A signed request's body may have %d bytes at most.", limit))
	case wasRead(r, int64(len(body))):
		return nil, errors.New("the request's body was read before the guard ran; put the guard before whatever reads it")
	}
	hash := sha256.Sum256(body)
	return hash[:], nil
}

// wasRead reports whether the handler may have got bytes that the guard cannot see, such as a parsed form.
func wasRead(r *http.Request, remaining int64) bool {
	if r.ContentLength < 0 {
		return remaining == 0
	}
	return remaining < r.ContentLength
}
