package boot

import "testing"

func TestImagesOf(t *testing.T) {
	for version, want := range map[string]string{
		"v1.34.1": "v1.34.1", "1.30.0+acme.1": "v1.30.0_acme.1", "v1.34": "", "v1.99.0": "", "v2.34.0": "",
	} {
		images, err := ImagesOf(version)
		if images.Kubernetes != want || (err != nil) != (want == "") || (images.Etcd == "") != (want == "") {
			t.Errorf("%s: got %+v, %v, want %q", version, images, err, want)
		}
	}
}
