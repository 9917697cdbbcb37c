GO ?= go
GOLANGCI_LINT ?= golangci-lint

.PHONY: build test lint bench dist fuzz

build:
	$(GO) build -o pktool ./cmd/pktool

# go test does not show skips, so the last lines say what they were for.
OPTIONAL = jq cc g++ clang++ mcs dotnet tshark duckdb

test:
	@$(GO) test ./...; status=$$?; \
	[ -n "$$PKTOOL_REFERENCE" ] || echo "skipped: the tests on reference data, as PKTOOL_REFERENCE is not set"; \
	for program in $(OPTIONAL); do command -v $$program >/dev/null || echo "skipped: the tests that need $$program"; done; \
	exit $$status

lint:
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...

bench:
	$(GO) run ./internal/bench $(BENCHFLAGS)
	$(GO) test ./internal/bench/floor -run '^$$' -bench Generated -benchtime 200x

dist:
	$(GO) run ./internal/dist -version "$$(git describe --tags 2>/dev/null || echo devel)" \
		-commit "$$(git describe --always --dirty --abbrev=12 --exclude '*')" $(DISTFLAGS)

# Runs every native Go fuzz target for FUZZTIME each. FUZZ narrows them by name.
FUZZTIME ?= 10s
FUZZ ?= .

fuzz:
	GO=$(GO) .ci/fuzz '$(FUZZTIME)' '$(FUZZ)'
