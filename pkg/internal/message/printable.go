package message

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	urlPassword = regexp.MustCompile(`(://[^/@:\s]*:)[^\s/]+@`)
	urlQuery    = regexp.MustCompile(`((?:https?|oci)://[^\s?"']+\?)[^\s"']*=[^\s"']*[^\s"':;,.)]`)
)

// maskURLs hides the passwords and queries of addresses. A query may hold a token or a signature under any name.
func maskURLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlQuery.ReplaceAllString(urlPassword.ReplaceAllString(text, "${1}"+Hidden+"@"), "${1}"+Hidden)
}

// Printable returns text for a terminal: without the secrets of addresses, and with control characters spelt out.
func Printable(text string) string {
	var out strings.Builder
	for _, char := range strings.ReplaceAll(maskURLs(text), "\r\n", "\n") {
		if char != '\n' && char != '\t' && unicode.In(char, unicode.Cc, unicode.Bidi_Control) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(char), "'"))
		} else {
			out.WriteRune(char)
		}
	}
	return out.String()
}
