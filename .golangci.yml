version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # These return their receiver, for chaining.
      exclude-functions:
        - (*github.com/skillpm/skillpm/internal/diag.Error).WithDetails
        - (*github.com/skillpm/skillpm/internal/diag.Error).WithHint
        - (*github.com/skillpm/skillpm/internal/diag.Error).For
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
