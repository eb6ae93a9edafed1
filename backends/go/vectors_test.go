package hallmark

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"net/netip"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
)

type expected struct {
	Code       string
	InstanceID string `json:"instance_id"`
	AppID      string `json:"app_id"`
	Kind       string
	Flags      []string
}

type tokenCase struct {
	Name, Token string
	KeySet      string `json:"key_set"`
	Apps, Kinds []string
	TestRoot    bool `json:"test_root"`
	Now         int64
	Expect      expected
}

type tokenVectors struct {
	KeySets         map[string]json.RawMessage `json:"key_sets"`
	UnusableKeySets []json.RawMessage          `json:"unusable_key_sets"`
	Tokens          []tokenCase
}

func readVectors[Content any](t *testing.T, name string) (content Content) {
	t.Helper()
	file, err := os.ReadFile("../../vectors/" + name + ".json")
	if err = cmp.Or(err, json.Unmarshal(file, &content)); err != nil {
		t.Fatal(err)
	}
	return content
}

func (v tokenVectors) outcome(t *testing.T, c tokenCase) expected {
	t.Helper()
	set, err := parseKeySet(v.KeySets[c.KeySet], c.TestRoot)
	if err != nil {
		t.Fatal(err)
	}
	verified, refusal := set.authenticate(c.Token)
	if verified == nil {
		return expected{Code: cmp.Or(refusal, notSigned()).Code}
	}
	if refusal = verified.refusal(c.Apps, c.Kinds, time.Unix(c.Now, 0)); refusal != nil {
		return expected{Code: refusal.Code}
	}
	verdict := verified.verdict
	return expected{InstanceID: verdict.InstanceID, AppID: verdict.AppID, Kind: verdict.Kind, Flags: verdict.Flags}
}

func TestTokenVectors(t *testing.T) {
	vectors := readVectors[tokenVectors](t, "tokens")
	if len(vectors.Tokens) == 0 || len(vectors.UnusableKeySets) == 0 {
		t.Fatal("the vectors are empty")
	}
	for _, c := range vectors.Tokens {
		if got := vectors.outcome(t, c); !reflect.DeepEqual(got, c.Expect) {
			t.Errorf("%s: got %+v, want %+v", c.Name, got, c.Expect)
		}
	}
	for _, document := range vectors.UnusableKeySets {
		if _, err := parseKeySet(document, false); err == nil || !strings.Contains(err.Error(), "no P-256 key") {
			t.Errorf("%s: got %v", document, err)
		}
	}
}

func TestAnyDamageToTheSignedTextIsTokenInvalid(t *testing.T) {
	vectors := readVectors[tokenVectors](t, "tokens")
	good, random := vectors.Tokens[0], rand.New(rand.NewPCG(1, 1))
	const junk = "Aa0.=-_+/ \n\x00\"\xff"
	for range 500 {
		damaged, start, from := good, random.IntN(strings.LastIndex(good.Token, ".")), random.IntN(len(junk)-1)
		damaged.Token = good.Token[:start] + junk[from:from+random.IntN(3)] + good.Token[start+random.IntN(3):]
		if got := vectors.outcome(t, damaged); damaged.Token != good.Token && got.Code != "token_invalid" {
			t.Fatalf("%q: got %+v", damaged.Token, got)
		}
	}
}

func TestBucketVectors(t *testing.T) {
	vectors := readVectors[struct {
		Instances, Addresses map[string]int
		NotAddresses         []string `json:"not_addresses"`
	}](t, "buckets")
	for _, text := range vectors.NotAddresses {
		vectors.Addresses[text] = noBucket
	}
	vectors.Addresses["203.0.113.165:443"], vectors.Addresses["[2001:db8:1:2::1]:443"] = 9, 74
	for text, want := range vectors.Addresses {
		if got := bucketOf("", parseAddress(text)); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
	for id, want := range vectors.Instances {
		if got := bucketOf(id, netip.IPv6Loopback()); got != want {
			t.Errorf("%s: got %d, want %d", id, got, want)
		}
	}
}

func TestEnforcementVectors(t *testing.T) {
	for _, c := range readVectors[[]struct {
		Rule     rule
		Code     string
		Bucket   *int
		Enforced bool
	}](t, "enforcement") {
		bucket := noBucket
		if c.Bucket != nil {
			bucket = *c.Bucket
		}
		if c.Rule.enforces(c.Code, bucket) != c.Enforced {
			t.Errorf("%+v in bucket %d", c, bucket)
		}
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	set := keySet{verified: map[string]*token{}}
	for index := range cachedTokens + 10 {
		set.remember(strconv.Itoa(index), &token{})
	}
	if len(set.verified) != cachedTokens {
		t.Errorf("it holds %d tokens", len(set.verified))
	}
}
