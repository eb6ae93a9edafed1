package hallmark

// This file decides which refusals a guard enforces, exactly as the service does.

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"slices"
)

const noBucket = -1

type rule struct {
	Mode    string   `json:"mode"`
	Percent int      `json:"enforce_percent"`
	Codes   []string `json:"enforce_only"` // nil for every code
}

func (r rule) enforces(code string, bucket int) bool {
	switch {
	case code == "revoked" || code == "leaked_key":
		return true
	case r.Mode == "observe":
		return false
	case r.Codes != nil && !slices.Contains(r.Codes, code):
		return false
	case bucket == noBucket:
		return r.Percent == 100
	default:
		return bucket < r.Percent
	}
}

// bucketOf returns the client's place for enforce_percent, from 0 to 99.
func bucketOf(instanceID string, address netip.Addr) int {
	sender, err := hex.DecodeString(instanceID)
	if err != nil || len(sender) == 0 {
		sender = address.AsSlice()
		sender = sender[:min(len(sender), 8)]
	}
	if len(sender) == 0 {
		return noBucket
	}
	hash := sha256.Sum256(sender)
	return int(binary.BigEndian.Uint32(hash[:4]) % 100)
}

// parseAddress reads an address with or without a port. It returns the zero Addr for anything else.
func parseAddress(text string) netip.Addr {
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.WithZone("").Unmap()
}
