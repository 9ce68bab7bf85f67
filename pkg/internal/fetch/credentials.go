package fetch

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// dockerCredentials asks Docker's config, and so each credential helper, once for each host.
// Public images must stay readable with a broken Docker setup, so its faults are warnings.
func dockerCredentials(notifier *message.Notifier) auth.CredentialFunc {
	store := sync.OnceValues(func() (*credentials.DynamicStore, error) {
		return credentials.NewStoreFromDocker(credentials.StoreOptions{})
	})
	var byHost syncx.Memo[string, auth.Credential]
	return func(ctx context.Context, host string) (auth.Credential, error) {
		return byHost.Get(host, func() (auth.Credential, error) {
			credential := auth.EmptyCredential
			docker, err := store()
			if err == nil {
				credential, err = credentials.Credential(docker)(ctx, host)
			}
			if err != nil {
				notifier.Warnf("no Docker credentials for %s (%s); going on without", host, credentialFault(err))
				return auth.EmptyCredential, nil
			}
			notifier.Hide(credential.Password)
			return credential, nil
		})
	}
}

// credentialFault words an error of the credential store, whose own text may quote the stored secret.
func credentialFault(err error) string {
	if missing, ok := errors.AsType[*exec.Error](err); ok {
		return "the credential helper " + missing.Name + " is not installed"
	}
	if unreadable, ok := errors.AsType[*os.PathError](err); ok {
		return unreadable.Error()
	}
	return "Docker's config.json is empty or malformed, or its credential helper failed"
}
