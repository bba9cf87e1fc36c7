package accounts

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"

	"github.com/rundesk/rundesk/internal/text/fault"
)

// OWASP's first choice of argon2id parameters that fits a small server. Each
// hash carries its own, so these can be raised later.
const (
	argonMemoryKiB = 19 * 1024
	argonPasses    = 2
	argonLanes     = 1
	argonKeyBytes  = 32
	argonSettings  = "m=%d,t=%d,p=%d"

	minPassword = 8
	maxPassword = 1000
)

// hashing bounds the memory that a burst of sign-ins can take.
var hashing = make(chan struct{}, 4)

// derive computes a password's argon2id key.
func derive(password string, salt []byte, memory, passes uint32, lanes uint8) []byte {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	return argon2.IDKey([]byte(password), salt, passes, memory, lanes, argonKeyBytes)
}

// NewPassword returns a random password of 80 bits that is easy to copy.
func NewPassword() string {
	text := strings.ToLower(rand.Text())
	return text[:4] + "-" + text[4:8] + "-" + text[8:12] + "-" + text[12:16]
}

func hashPassword(password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < minPassword || n > maxPassword {
		return "", fault.New(fault.Invalid, "a password must have %d to %d characters", minPassword, maxPassword)
	}
	salt := []byte(rand.Text()[:16])
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$"+argonSettings+"$%s$%s", argon2.Version, argonMemoryKiB, argonPasses, argonLanes,
		encode(salt), encode(derive(password, salt, argonMemoryKiB, argonPasses, argonLanes))), nil
}

func passwordMatches(password, hash string) bool {
	parts := strings.Split(hash, "$")
	if len(parts) != 6 || parts[1] != "argon2id" {
		return false
	}
	var memory, passes uint32
	var lanes uint8
	if _, err := fmt.Sscanf(parts[3], argonSettings, &memory, &passes, &lanes); err != nil || passes == 0 || lanes == 0 {
		return false
	}
	salt, saltErr := base64.RawStdEncoding.DecodeString(parts[4])
	want, wantErr := base64.RawStdEncoding.DecodeString(parts[5])
	return saltErr == nil && wantErr == nil &&
		subtle.ConstantTimeCompare(derive(password, salt, memory, passes, lanes), want) == 1
}

// decoyHash is checked for an unknown address, in place of a user's.
var decoyHash = sync.OnceValue(func() string {
	hash, _ := hashPassword(NewPassword()) // Its length is always allowed.
	return hash
})

// checkPassword takes as long for an unknown address as for a wrong password, and reads the same.
func (s Store) checkPassword(ctx context.Context, email, password string) (User, error) {
	user, err := s.User(ctx, email)
	if err != nil && fault.Merge(err) == nil {
		return user, err
	}
	if err != nil {
		user.PasswordHash = decoyHash()
	}
	if !passwordMatches(password, user.PasswordHash) || err != nil {
		return User{}, fault.New(fault.Invalid, "The email address or the password is not right.")
	}
	return user, nil
}
