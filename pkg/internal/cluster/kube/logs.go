package kube

import (
	"context"
	"strconv"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// The limits of one log.
const (
	logLines = 20_000
	logBytes = 32 << 20
)

// Log returns the end of a container's log, or with previous that of its run before the last restart.
func (c *Client) Log(ctx context.Context, pod *manifest.Object, container string, previous bool) (string, error) {
	data, err := read("the log of "+pod.String(), func() ([]byte, error) {
		result := c.discovery.RESTClient().Get().AbsPath("/api/v1/namespaces", pod.GetNamespace(), "pods", pod.GetName(), "log").
			Param("container", container).Param("previous", strconv.FormatBool(previous)).
			Param("tailLines", strconv.Itoa(logLines)).Param("limitBytes", strconv.Itoa(logBytes)).Do(ctx)
		data, _ := result.Raw() // Error has the server's own words
		return data, result.Error()
	})
	return string(data), err
}
