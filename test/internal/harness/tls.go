package harness

import (
	"k8s.io/client-go/util/cert"
)

// Certify writes tls.crt and tls.key for 127.0.0.1 and any names into a folder of the user's, and returns the
// certificate with its CA.
func (u *User) Certify(dir string, names ...string) string {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, names)
	Check(u.T, err)
	u.Write(dir+"/tls.key", string(key))
	u.Write(dir+"/tls.crt", string(certificate))
	return string(certificate)
}
