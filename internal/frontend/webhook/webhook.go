// Package webhook posts events to the operator's address, signed to the Standard Webhooks specification.
package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// Timeout is how long a receiver has to answer.
const Timeout = 15 * time.Second

// Sender posts to one address. Its errors never hold that address's path, query or password.
type Sender struct {
	address *url.URL
	signers []*standardwebhooks.Webhook
	client  *http.Client
}

// New returns a Sender that signs with each of some secrets, given with spaces or commas.
func New(address, secrets string) (*Sender, error) {
	parsed, badAddress := parseURL(address)
	signers, badSecrets := parseSecrets(secrets)
	if err := errors.Join(badAddress, badSecrets); err != nil {
		return nil, err
	}
	return &Sender{address: parsed, signers: signers, client: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 4, IdleConnTimeout: 30 * time.Second},
		// Only the operator says where events go.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// CheckURL refuses text that is neither empty nor an address to post to.
func CheckURL(address string) error {
	if address == "" {
		return nil
	}
	_, err := parseURL(address)
	return err
}

func parseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Hostname() == "" {
		return nil, errors.New("must be an address such as https://example.com/hooks/rundesk")
	}
	return parsed, nil
}

// CheckSecrets refuses a list with a secret that cannot sign.
func CheckSecrets(secrets string) error {
	_, err := parseSecrets(secrets)
	return err
}

func parseSecrets(secrets string) (signers []*standardwebhooks.Webhook, err error) {
	const leastBytes = 24
	for secret := range strings.FieldsSeq(strings.ReplaceAll(secrets, ",", " ")) {
		encoded, hasPrefix := strings.CutPrefix(secret, "whsec_")
		key, err := base64.StdEncoding.DecodeString(encoded)
		if !hasPrefix || err != nil || len(key) < leastBytes {
			return nil, errors.New("must be whsec_ and at least 24 random bytes in base64, as from: echo whsec_$(openssl rand -base64 32)")
		}
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		signers = append(signers, signer)
	}
	return signers, nil
}

// Host is the part of the address that may be shown. Any other may be a secret. A nil Sender has none.
func (s *Sender) Host() string {
	if s == nil {
		return ""
	}
	return s.address.Host
}

// Close closes the connections that are kept for later posts.
func (s *Sender) Close() { s.client.CloseIdleConnections() }

// payload is the body of a post, in the shape that the specification recommends.
type payload struct {
	Type      models.AuditEvent `json:"type"`
	Timestamp time.Time         `json:"timestamp"`
	Data      script.Event      `json:"data"`
}

// Send posts an entry of the audit log once. id must be the same in every try.
func (s *Sender) Send(ctx context.Context, id string, entry models.AuditEntry) error {
	request, err := s.signedRequest(ctx, id, script.EventOf(entry))
	if err != nil {
		return err
	}
	reply, err := s.client.Do(request)
	if err != nil {
		return explain(ctx, err)
	}
	defer reply.Body.Close()
	// The status is the answer. A short body is read only so that the connection can be used again.
	if reply.ContentLength > 0 && reply.ContentLength <= 4096 {
		_, _ = io.Copy(io.Discard, reply.Body)
	}
	switch reply.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fault.New(fault.Unavailable, "The receiver answered %d, and redirects are not followed.", reply.StatusCode)
	}
	return refusal{fault.New(fault.Unavailable, "The receiver answered %d.", reply.StatusCode), reply.Header.Get("Retry-After")}
}

func (s *Sender) signedRequest(ctx context.Context, id string, event script.Event) (*http.Request, error) {
	body, err := json.Marshal(payload{Type: event.Type, Timestamp: event.At, Data: event})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, explain(ctx, err)
	}
	now := time.Now()
	signatures := make([]string, len(s.signers))
	for i, signer := range s.signers {
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return nil, err
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Rundesk")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}

// explain words a post that had no answer.
func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fault.New(fault.Unavailable, "The receiver did not answer within %d seconds.", int(Timeout.Seconds()))
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New(fault.Unavailable, "The receiver's certificate was refused: %s", untrusted.Err.Error())
	}
	// This layer of the error quotes the address.
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	return fault.New(fault.Unavailable, "No answer came from the receiver: %s", err.Error())
}

// refusal is an answer that is not a success, with its header Retry-After.
type refusal struct {
	error
	retryAfter string
}

func (r refusal) Unwrap() error { return r.error }

// RetryAfter is how long the receiver has asked to be left alone, or 0.
func (r refusal) RetryAfter() time.Duration {
	if seconds, err := strconv.ParseUint(r.retryAfter, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(r.retryAfter); err == nil {
		return time.Until(at)
	}
	return 0
}
