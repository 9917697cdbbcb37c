GO ?= go
GOLANGCI_LINT ?= golangci-lint

.PHONY: build test lint

build:
	$(GO) build -o pktool ./cmd/pktool

test:
	$(GO) test ./...

lint:
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...
