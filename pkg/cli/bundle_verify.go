package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

// signerFlags say who must have signed a bundle.
type signerFlags struct {
	keys     []string
	identity bom.Identity
	isGiven  func() bool
}

func (s *signerFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&s.keys, "public-key", nil, "`PATH` of a key with which the bundle must be signed; of several, any will do")
	flags.StringVar(&s.identity.Issuer, "issuer", "", "`URL` of the OpenID provider of a signer without a key")
	flags.StringVar(&s.identity.Subject, "subject", "", "`REGEXP` that the whole name of that signer must match")
	cmd.MarkFlagsRequiredTogether("issuer", "subject")
	s.isGiven = func() bool { return flags.Changed("issuer") }
}

// verify returns nil if no flag is given.
func (s *signerFlags) verify() (*bom.Verify, error) {
	verify := &bom.Verify{Keys: s.keys}
	if s.isGiven() {
		verify.Identities = []bom.Identity{s.identity}
	} else if s.keys == nil {
		return nil, nil
	}
	if err := verify.Validate(); err != nil {
		return nil, usagef("%v", err)
	}
	return verify, nil
}

func (a *app) bundleVerify() *cobra.Command {
	var signers signerFlags
	var output string
	cmd := &cobra.Command{
		Use:   "verify SOURCE",
		Short: "Check a bundle's signature, and say who made it",
		Long: `Check that cosign has signed oci://REF, with a key or as an identity. Without those flags,
SOURCE is the name or the repository of an entry of the BOM, whose signers count.`,
		Example: `  lcm bundle verify oci://registry.example/acme/bundle:v1.2.3 --public-key acme.pub

  # Signed in GitHub Actions, without a key
  lcm bundle verify oci://registry.example/acme/bundle:v1.2.3 \
    --issuer https://token.actions.githubusercontent.com --subject 'https://github\.com/acme/provider/.*'`,
		Args: arguments(1, 1),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			verify, err := signers.verify()
			if err != nil {
				return err
			}
			signed, err := client.VerifyBundle(cmd.Context(), args[0], verify)
			if err != nil {
				return err
			}
			return show(cmd, output, signed, func(row func(...string)) {
				row("Source:", signed.Source)
				row("Digest:", signed.Digest)
				row("Signed by:", signed.Signer)
			})
		}),
	}
	signers.add(cmd)
	outputFlag(cmd, &output)
	return cmd
}
