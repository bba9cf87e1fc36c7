package httpbase

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the networks whose forwarded headers are believed.
type Proxies []netip.Prefix

func (p Proxies) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address) })
}

// peerOf is the address at the other end of the connection.
func peerOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // A unix socket has none.
	return peer.Addr().Unmap().WithZone("")
}

// IsHTTPS reports whether the sender reached the first proxy, or this process, over TLS.
func (p Proxies) IsHTTPS(r *http.Request) bool {
	scheme, _, _ := strings.Cut(r.Header.Get("X-Forwarded-Proto"), ",")
	return r.TLS != nil || p.trusts(peerOf(r)) && strings.EqualFold(strings.TrimSpace(scheme), "https")
}

// Network is the sender's address, or for IPv6 their /64, which one sender holds whole.
func (p Proxies) Network(r *http.Request) string {
	address := peerOf(r)
	// From the right, since a sender can put anything on the left.
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		before, err := parseHop(strings.TrimSpace(hop))
		if err != nil || !p.trusts(address) {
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
