package webtest

import (
	"encoding/base64"

	"golang.org/x/crypto/argon2"
)

// Password is the password that PasswordHash is the hash of.
const Password = "open-sesame"

// PasswordHash is for a user's row. It has the least cost that argon2id takes:
// at the real cost, each sign-in takes a good part of a second under the race detector.
func PasswordHash() string {
	salt, encode := []byte("for tests only"), base64.RawStdEncoding.EncodeToString
	return "$argon2id$v=19$m=8,t=1,p=1$" + encode(salt) + "$" + encode(argon2.IDKey([]byte(Password), salt, 1, 8, 1, 32))
}
