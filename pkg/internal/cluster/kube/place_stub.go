package kube

// Place names the context and the server of a client.
func (c *Client) Place() string { return "the management cluster" }
