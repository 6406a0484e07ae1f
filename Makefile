VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

.PHONY: help build test lint docs demo bench clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' Makefile

build: ## Write bin/lemon
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/lemon ./cmd/lemon

test: ## Run every test; TESTFLAGS=-race needs a C compiler
	go test $(TESTFLAGS) ./...

lint: ## Run golangci-lint, and build for macOS
	golangci-lint run ./...
	GOOS=darwin go vet ./...

docs: ## Rewrite the generated parts of docs/
	LEMON_UPDATE_DOCS=1 go test -count=1 -run 'Reference' ./...

demo: build ## Watch a node survive its kills; needs no key
	@bin/lemon demo

bench: build ## Measure the binary against its targets
	go run ./internal/bench -lemon bin/lemon $(BENCHFLAGS)

clean: ## Delete what was built
	rm -rf bin
