VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
TYPESCRIPT := 5.9.3
TYPESCRIPT_DIR := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lemon-typescript-$(TYPESCRIPT)
TSC := $(TYPESCRIPT_DIR)/node_modules/.bin/tsc

.PHONY: help build test lint docs demo bench torture soak clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' Makefile

build: ## Write bin/lemon
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/lemon ./cmd/lemon

test: ## Run every test; TESTFLAGS=-race needs a C compiler
	go test $(TESTFLAGS) ./...

.PHONY: fuzz
fuzz: ## Run each fuzz target for FUZZTIME (10s, or a count such as 1000x); FUZZDIRS narrows them
	@grep -rHo --include='*_test.go' '^func Fuzz[[:alnum:]_]*' $(or $(FUZZDIRS),.) | sort | { \
		while IFS=': ' read -r file _ name; do \
			echo "$$name in $${file%/*}"; \
			go test "./$${file%/*}" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(or $(FUZZTIME),10s) -fuzzminimizetime 50x $(FUZZFLAGS) </dev/null || failed="$$failed $$name"; \
		done; \
		[ -z "$$failed" ] || { echo "failed:$$failed"; exit 1; }; }

lint: $(TSC) ## Run golangci-lint, type-check the JavaScript, and build for macOS
	golangci-lint run ./...
	$(TSC) --allowJs --checkJs --strict --noEmit --target es2022 scenarios/sim/page/replay.js
	$(TSC) --allowJs --checkJs --strict --noEmit --target es2022 --module es2022 internal/webui/static/*.js
	dir="$$(.ci/xmtp)" && cp internal/channels/xmtp/bridge/*.js "$$dir" && cd "$$dir" && $(TSC) --allowJs --checkJs --strict --noEmit --target es2022 --module nodenext bridge.js
	dir="$$(.ci/openai)" && cp internal/openaiapi/testdata/sdk.mjs "$$dir" && cd "$$dir" && $(TSC) --allowJs --checkJs --strict --noEmit --skipLibCheck --target es2022 --module nodenext sdk.mjs
	dir="$$(.ci/honcho)" && cp internal/honcho/testdata/sdk.mjs "$$dir" && cd "$$dir" && $(TSC) --allowJs --checkJs --strict --noEmit --skipLibCheck --target es2022 --module nodenext sdk.mjs
	dir="$$(.ci/a2a)" && cp internal/a2a/testdata/*.mjs "$$dir" && cd "$$dir" && $(TSC) --allowJs --checkJs --strict --noEmit --skipLibCheck --target es2022 --module nodenext client.mjs peer.mjs
	GOOS=darwin go vet ./...

$(TSC):
	npm install --prefix '$(TYPESCRIPT_DIR)' --no-save --no-package-lock --no-audit --no-fund --ignore-scripts typescript@$(TYPESCRIPT)

docs: ## Rewrite the generated parts of docs/, and add to the lists in api/
	LEMON_UPDATE_DOCS=1 go test -count=1 -run 'Reference' ./...

demo: build ## Watch a node survive its kills; needs no key
	@bin/lemon demo

bench: build ## Measure the binary against its targets; with PEER=path/to/picoclaw, against that
	go run ./internal/bench -lemon bin/lemon $(if $(PEER),-peer '$(PEER)') $(BENCHFLAGS)

.PHONY: dist
dist: ## Write the archives, the Debian packages and their checksums to dist/
	rm -rf dist
	SOURCE_DATE_EPOCH="$${SOURCE_DATE_EPOCH:-$$(git log -1 --format=%ct 2>/dev/null)}" go run ./internal/dist -version '$(VERSION)' $(DISTFLAGS)

torture: build ## Kill nodes under load, fill a disk, cut writes and move the clock; KILLS=1000 SEED=1
	go test ./internal/torture -count=1 -v -timeout 0 -lemon '$(CURDIR)/bin/lemon' -kills $(or $(KILLS),1000) -seed $(or $(SEED),1)

soak: build ## Check 100,000 turns, each limit, and growth; needs Linux
	go run ./internal/soak -lemon bin/lemon $(SOAKFLAGS)

clean: ## Delete what was built
	rm -rf bin dist
