version: "2"
linters:
  enable:
    - bodyclose
    - errname
    - errorlint
    - gocritic
    - lll
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    lll: {line-length: 140, tab-width: 4}
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Real templates still use v1beta1, so the webhooks must take it.
      - path: test/controllers/main.go|validate/webhook_kinds.go
        text: 'SA1019: .*/v1beta1" is deprecated'
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
