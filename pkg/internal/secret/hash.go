package secret

import (
	"encoding/hex"

	"golang.org/x/crypto/argon2"
)

// Hash returns a hash that may stand in Git beside the encrypted content. With SHA-256, whoever reads it could try billions
// of passwords a second; Argon2id takes 8 MiB and some milliseconds for each. Names and indexes keep the result, so the
// parameters must not change.
func Hash(content []byte, salt string) string {
	const passes, kibibytes, lanes, length = 2, 8 << 10, 1, 16
	return hex.EncodeToString(argon2.IDKey(content, []byte("lcm/"+salt), passes, kibibytes, lanes, length))
}
