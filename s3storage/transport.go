package s3storage

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"
)

// newTransport bounds silence, and not a request's whole time, which grows with its file.
func newTransport(config *tls.Config, silence time.Duration) *http.Transport {
	dialer := net.Dialer{Timeout: silence}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config.Clone(), DisableCompression: true,
		MaxIdleConnsPerHost: 16, IdleConnTimeout: silence / 2,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return impatientConn{conn, silence}, nil
		},
	}
}

// impatientConn fails once nothing has moved in either direction for a time. A reader that is slow to ask for more does not count.
type impatientConn struct {
	net.Conn
	silence time.Duration
}

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence)) // If the connection is closed, the read says so.
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.silence))
	return c.Conn.Write(p)
}
