package web

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// This file says what is known of a request's sender. Forwarded headers count only from a trusted proxy.

func (s *server) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(s.TrustedProxies, func(proxies netip.Prefix) bool { return proxies.Contains(address) })
}

func peerOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // A unix socket has none.
	return peer.Addr().Unmap().WithZone("")
}

func (s *server) isHTTPS(r *http.Request) bool {
	scheme, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Proto"), ",")
	return r.TLS != nil || s.trusts(peerOf(r)) && strings.EqualFold(strings.TrimSpace(scheme), "https")
}

// network is the sender's address, or for IPv6 their /64, which one sender holds whole.
func (s *server) network(r *http.Request) string {
	address := peerOf(r)
	// From the right, since a sender can put anything on the left.
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		before, err := parseHop(strings.TrimSpace(hop))
		if err != nil || !s.trusts(address) {
			break
		}
		address = before.Unmap().WithZone("")
	}
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

// parseHop reads one entry of X-Forwarded-For. Some proxies add the sender's port, or put IPv6 in brackets.
func parseHop(hop string) (netip.Addr, error) {
	if withPort, err := netip.ParseAddrPort(hop); err == nil {
		return withPort.Addr(), nil
	}
	return netip.ParseAddr(strings.Trim(hop, "[]"))
}
