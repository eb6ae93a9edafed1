package hallmark_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	hallmark "hallmark.example/backends/go"
	"hallmark.example/backends/go/hallmarktest"
)

// BenchmarkTokenCheck divides the cost of a check by the cost of its signature check, and fails past the limits.
func BenchmarkTokenCheck(b *testing.B) {
	service := hallmarktest.Start(b, appConfig, guards)
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	var requests [100]*http.Request
	var texts, signatures [len(requests)][]byte
	for index := range requests {
		token := service.IPhone("").Token
		requests[index], texts[index] = withToken(token), []byte(token[:strings.LastIndex(token, ".")])
		hash := sha256.Sum256(texts[index])
		signatures[index], _ = ecdsa.SignASN1(rand.Reader, key, hash[:])
	}

	measure := func(passes func(index int) bool) float64 {
		began := time.Now()
		for index := range requests {
			if !passes(index) {
				b.Fatal("a check failed")
			}
		}
		return time.Since(began).Seconds()
	}
	var fresh, seen []float64
	for b.Loop() {
		client, _ := hallmark.New(service.Config)
		if err := client.Refresh(b.Context()); err != nil {
			b.Fatal(err)
		}
		check := func(index int) bool {
			verdict, _ := client.Check(requests[index], "api", "")
			return verdict.Valid()
		}
		bare := measure(func(index int) bool {
			hash := sha256.Sum256(texts[index])
			return ecdsa.VerifyASN1(&key.PublicKey, hash[:], signatures[index])
		})
		fresh, seen = append(fresh, measure(check)/bare), append(seen, measure(check)/bare)
		client.Close()
	}
	report := func(ratios []float64, unit string, limit float64) {
		slices.Sort(ratios)
		median := ratios[len(ratios)/2]
		b.ReportMetric(median, unit)
		if median > limit {
			b.Errorf("%s is %.2f, and the limit is %.1f", unit, median, limit)
		}
	}
	report(fresh, "new/signature", 1.3)
	report(seen, "seen/signature", 0.3)
}
