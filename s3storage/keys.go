package s3storage

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Keys sign requests for a time.
type Keys struct {
	AccessKey, SecretKey, SessionToken string
	// Expires is when they stop working. If it is zero, keys are asked for before each request.
	Expires time.Time
}

func (c Config) credentials() *credentials.Credentials {
	if c.Keys == nil {
		return credentials.NewStaticV4(c.AccessKey, c.SecretKey, "")
	}
	return credentials.New(&changingKeys{ask: c.Keys})
}

// changingKeys is Config.Keys as a credentials.Provider.
type changingKeys struct {
	credentials.Expiry
	ask func(context.Context) (Keys, error)
}

func (c *changingKeys) Retrieve() (credentials.Value, error) {
	return c.RetrieveWithCredContext(&credentials.CredContext{})
}

func (c *changingKeys) RetrieveWithCredContext(request *credentials.CredContext) (credentials.Value, error) {
	keys, err := c.ask(cmp.Or(request.Context, context.Background()))
	if err != nil {
		return credentials.Value{}, err
	}
	if keys.AccessKey == "" || keys.SecretKey == "" {
		// The client would go on without signing.
		return credentials.Value{}, errors.New("s3storage: Keys gave no AccessKey or no SecretKey")
	}
	c.SetExpiration(keys.Expires, time.Minute)
	return credentials.Value{
		AccessKeyID: keys.AccessKey, SecretAccessKey: keys.SecretKey, SessionToken: keys.SessionToken, SignerType: credentials.SignatureV4,
	}, nil
}
