version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell # with no locale set, it accepts both British and American spelling
    - nilerr
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      # These methods implement interfaces that are matched at run time.
      - linters: [unparam]
        text: '\)\.(Defaults|Validate|Choices|MarshalText) - result'

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/rundesk/rundesk
  exclusions:
    generated: strict

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
