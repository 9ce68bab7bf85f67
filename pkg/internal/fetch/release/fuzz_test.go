package release

import "testing"

// FuzzParse: whatever the address, requests go to its own host, or to GitHub's API.
func FuzzParse(f *testing.F) {
	f.Add("https://github.com/a/b/releases/tag/v1")
	f.Add("http://127.0.0.1:1/a/b/c/-/releases/v1%2Bx")
	f.Fuzz(func(t *testing.T, address string) {
		found, err := Parse(address)
		if err == nil && (found.Tag == "" || found.api.Host != found.site.Host && found.api.Host != "api.github.com") {
			t.Fatalf("%q gives %+v", address, found)
		}
	})
}
