package hallmark

// This file checks the signature and the form of tokens. vectors/tokens.json holds the expected results.

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	tokenLimit   = 16 * 1024
	cachedTokens = 10_000
)

// A token was signed by the service. It may have expired.
type token struct {
	verdict             Verdict
	issuedAt, expiresAt int64
}

func (t *token) refusal(apps, kinds []string, now time.Time) *Refusal {
	switch {
	case now.Unix() >= t.expiresAt:
		return NewRefusal("token_expired", "The token has expired. Get a new one.")
	case !slices.Contains(apps, t.verdict.AppID):
		return wrongApp(t.verdict.AppID)
	case !slices.Contains(kinds, t.verdict.Kind):
		return NewRefusal("method_not_accepted", "A token of the kind "+t.verdict.Kind+" is not accepted here.")
	}
	return nil
}

// instanceID is empty for no token, and for the kinds whose subject is no enrolled instance.
func (t *token) instanceID() string {
	if t == nil || t.verdict.Kind == "debug" || t.verdict.Kind == "device_check" {
		return ""
	}
	return t.verdict.InstanceID
}

// A keySet holds the service's public keys, and a cache of the tokens that they have verified.
type keySet struct {
	keys           map[string]*ecdsa.PublicKey
	audiencePrefix string
	lock           sync.RWMutex
	verified       map[string]*token
}

func parseKeySet(document []byte, testRoot bool) (*keySet, error) {
	set := &keySet{keys: map[string]*ecdsa.PublicKey{}, verified: map[string]*token{}}
	if testRoot {
		set.audiencePrefix = "test:"
	}
	var listed struct{ Keys []json.RawMessage }
	if err := json.Unmarshal(document, &listed); err != nil {
		return nil, fmt.Errorf("the key set has no P-256 key with a kid: %w", err)
	}
	for _, jwk := range listed.Keys {
		// RFC 7517 says to skip any other sort of key.
		if kid, key := parseKey(jwk); key != nil {
			set.keys[kid] = key
		}
	}
	if len(set.keys) == 0 {
		return nil, errors.New("the key set has no P-256 key with a kid")
	}
	return set, nil
}

func parseKey(text []byte) (string, *ecdsa.PublicKey) {
	var jwk struct{ Kty, Crv, Kid, X, Y string }
	if json.Unmarshal(text, &jwk) != nil || jwk.Kty != "EC" || jwk.Crv != "P-256" || jwk.Kid == "" {
		return "", nil
	}
	x, y := decode(jwk.X), decode(jwk.Y)
	if len(x) != len(y) {
		return "", nil
	}
	key, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), slices.Concat([]byte{4}, x, y))
	if err != nil {
		return "", nil
	}
	return jwk.Kid, key
}

// authenticate returns neither a token nor a refusal if the token's kid is unknown.
func (s *keySet) authenticate(text string) (*token, *Refusal) {
	s.lock.RLock()
	cached := s.verified[text]
	s.lock.RUnlock()
	if cached != nil {
		return cached, nil
	}
	verified, refusal := s.verify(text)
	if verified != nil {
		s.remember(text, verified)
	}
	return verified, refusal
}

func (s *keySet) remember(text string, verified *token) {
	s.lock.Lock()
	defer s.lock.Unlock()
	// A map's order is random, so this evicts a random token.
	for other := range s.verified {
		if len(s.verified) < cachedTokens {
			break
		}
		delete(s.verified, other)
	}
	s.verified[text] = verified
}

func (s *keySet) verify(text string) (*token, *Refusal) {
	if len(text) > tokenLimit {
		return nil, NewRefusal("too_large", fmt.Sprintf("The token is over %d bytes long.", tokenLimit))
	}
	parts := strings.SplitN(text, ".", 4)
	var header struct {
		Alg, Typ, Kid string
		Crit          any
	}
	switch {
	case len(parts) != 3 || json.Unmarshal(decode(parts[0]), &header) != nil:
		return nil, invalidToken("is not a compact JWS")
	case header.Alg != "ES256":
		return nil, invalidToken("must have the alg ES256")
	case header.Typ != "hallmark+jwt" && header.Typ != "JWT":
		return nil, invalidToken("must have the typ hallmark+jwt or JWT")
	case header.Crit != nil:
		return nil, invalidToken("must not have crit")
	case header.Kid == "":
		return nil, invalidToken("has no kid")
	case s.keys[header.Kid] == nil:
		return nil, nil
	case !isSigned(text[:len(parts[0])+1+len(parts[1])], decode(parts[2]), s.keys[header.Kid]):
		return nil, notSigned()
	}
	return s.readClaims(decode(parts[1]))
}

func isSigned(text string, signature []byte, key *ecdsa.PublicKey) bool {
	if len(signature) != 64 {
		return false
	}
	hash := sha256.Sum256([]byte(text))
	return ecdsa.Verify(key, hash[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:]))
}

func (s *keySet) readClaims(payload []byte) (*token, *Refusal) {
	var claims struct {
		Iss, Sub, Aud, Jti, Kind string
		Iat, Exp                 int64
		Flags                    []string
	}
	if json.Unmarshal(payload, &claims) != nil {
		return nil, invalidToken("has claims that cannot be read")
	}
	lacksText := slices.Contains([]string{claims.Iss, claims.Sub, claims.Aud, claims.Jti, claims.Kind}, "")
	if lacksText || claims.Iat == 0 || claims.Exp == 0 || claims.Flags == nil {
		return nil, invalidToken("lacks a claim")
	}
	appID, _, _ := strings.Cut(strings.TrimPrefix(claims.Aud, "test:"), "#")
	expected := s.audiencePrefix + appID
	if claims.Kind != "production" {
		expected += "#" + claims.Kind
	}
	if claims.Aud != expected {
		return nil, invalidToken("has the audience " + claims.Aud + ", which does not fit its kind or the setting TestRoot")
	}
	verdict := Verdict{InstanceID: claims.Sub, AppID: appID, Kind: claims.Kind, Flags: claims.Flags}
	return &token{verdict: verdict, issuedAt: claims.Iat, expiresAt: claims.Exp}, nil
}

// Go's decoder would skip line breaks, so they become a character that it refuses.
var toURLAlphabet = strings.NewReplacer("+", "-", "/", "_", "\r", "!", "\n", "!")

// decode reads either base64 alphabet, with all of its padding or none. It returns nil for anything else.
func decode(part string) []byte {
	encoding := base64.RawURLEncoding
	if strings.HasSuffix(part, "=") {
		encoding = base64.URLEncoding
	}
	decoded, err := encoding.DecodeString(toURLAlphabet.Replace(part))
	if err != nil {
		return nil
	}
	return decoded
}

func invalidToken(fault string) *Refusal { return NewRefusal("token_invalid", "The token "+fault+".") }

func notSigned() *Refusal { return invalidToken("is not signed by any of the service's keys") }
