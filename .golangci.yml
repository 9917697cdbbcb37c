version: "2"
linters:
  enable: [copyloopvar, errorlint, exhaustive, intrange, misspell, nolintlint, predeclared, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    exhaustive:
      explicit-exhaustive: true
    misspell:
      ignore-rules: [colour]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
