package fetch

import (
	"errors"
	"io"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/opencontainers/go-digest"
)

// failed checks that err holds the text want, or is nil for "", and reports whether there was an error.
func failed(t *testing.T, err error, want string) bool {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
	return err != nil
}

func TestDownload(t *testing.T) {
	t.Parallel()
	// Each attempt gets the next answer, and the last one repeats.
	for name, test := range map[string]struct {
		answers      []string
		wantAttempts int
		wantErr      string
	}{
		"at once":                           {[]string{"good"}, 1, ""},
		"altered, then whole":               {[]string{"evil", "good"}, 2, ""},
		"dropped twice":                     {[]string{"dropped", "dropped", "good"}, 3, ""},
		"always altered":                    {[]string{"evil"}, 3, "does not match its digest"},
		"always dropped":                    {[]string{"dropped"}, 3, "unexpected EOF"},
		"too long":                          {[]string{"good!"}, 1, "more than the expected 4 bytes"},
		"a refusal is final":                {[]string{"refused", "good"}, 1, "refused"},
		"the transport has already retried": {[]string{"unanswered", "good"}, 1, "EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			attempts := 0
			got, err := download(4, func() (digest.Digest, io.ReadCloser, error) {
				answer := test.answers[min(attempts, len(test.answers)-1)]
				attempts++
				var body io.Reader = strings.NewReader(answer)
				switch answer {
				case "refused":
					return "", nil, errors.New(answer)
				case "unanswered":
					return "", nil, &url.Error{Op: "Get", Err: io.EOF}
				case "dropped":
					body = iotest.ErrReader(io.ErrUnexpectedEOF)
				}
				return digest.FromString("good"), io.NopCloser(body), nil
			})
			if !failed(t, err, test.wantErr) && string(got) != "good" {
				t.Errorf("got %q, want good", got)
			}
			if attempts != test.wantAttempts {
				t.Errorf("got %d attempts, want %d", attempts, test.wantAttempts)
			}
		})
	}
}
