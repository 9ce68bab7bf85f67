# The real servers and tools that `make tools` installs.
TOOLS ?= $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(TOOLS)/conda/bin:$(PATH)

VERSION ?= v0.2.0
# A build that is no release also names its commit.
COMMIT = $(shell git rev-parse --short HEAD 2>/dev/null)
LDFLAGS = -s -w -X github.com/capi-lcm/lcm/pkg/internal/version.linked=$(VERSION)$(if $(COMMIT),+$(COMMIT))
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
FUZZTIME ?= 20s
BENCH ?= Peers|Create
STORY ?= .

.PHONY: build install test race corpus e2e e2e-nodes fuzz bench lint docs compat facts release tools

build:
	go build -ldflags '$(LDFLAGS)' -o bin/lcm ./cmd/lcm

install:
	go install -ldflags '$(LDFLAGS)' ./cmd/lcm

# Needs only Go.
test:
	go test ./...

# Needs a C compiler.
race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race ./bom/... ./pkg/...

# Downloads the releases in test/corpus/releases.yaml.
corpus: tools build
	go run ./test/corpus -lcm bin/lcm .corpus

# Needs the corpus (`make corpus`, or LCM_CORPUS) and the tools.
e2e: tools
	go test -tags e2e -exec "$(CURDIR)/scripts/loopback-only.sh" -count=1 -parallel 4 -timeout 60m ./test/e2e

# Needs root and the corpus. STORY selects tests. They get a sandbox of their own, unless SANDBOX names the folder of a running one.
e2e-nodes: tools build
	TOOLS="$(TOOLS)" go test -tags nodes -exec "$(CURDIR)/test/nodes/sandbox.sh $(if $(SANDBOX),run $(abspath $(SANDBOX)),test)" \
	  -v -count=1 -run '$(STORY)' -timeout 120m ./test/nodes

fuzz:
	set -e; grep -r --include='*_test.go' -o '^func Fuzz\w*' pkg | while IFS=': ' read -r file _ target; do \
	  go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) "./$$(dirname "$$file")"; done

bench: tools build
	LCM_BINARY="$(CURDIR)/bin/lcm" go test -tags e2e -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 40m ./test/e2e
	TOOLS="$(TOOLS)" go test -tags nodes -exec "$(CURDIR)/test/nodes/sandbox.sh test" \
	  -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 60m ./test/nodes

lint: tools
	go vet -tags e2e,nodes ./...
	golangci-lint run --build-tags e2e,nodes ./...
	cd test/controllers && golangci-lint run
	cd test/stacks && golangci-lint run
	cd test/nodes/programs && golangci-lint run

docs:
	go test ./test/cli -run TestCommandReference -update

# Records the API, commands and JSON keys that later versions must keep. Run it on the commit that is released.
compat:
	go test ./test/compat -count=1 -update

# Regenerates the flags and gates of each Kubernetes version: from the programs, and then from the sources.
FACT_PROGRAMS = 1.29 1.30 1.31 1.32 1.33 1.34
FACT_SOURCES = v1.34.3 v1.35.0 v1.36.3
facts:
	for v in $(FACT_PROGRAMS); do micromamba create -qy -p "$(TOOLS)/$$v" -c conda-forge kubernetes-server=$$v || exit; done
	go build -o "$(TOOLS)/bin/" ./scripts/kubernetes-facts
	kubernetes-facts $(FACT_SOURCES) > /dev/null # downloads them
	scripts/loopback-only.sh kubernetes-facts $(FACT_PROGRAMS:%="$(TOOLS)/%/bin") $(FACT_SOURCES) > "$(TOOLS)/facts.tsv"
	mv "$(TOOLS)/facts.tsv" pkg/internal/validate/boot/

release:
	scripts/release.sh "$(VERSION)" "$(DIST)" $(PLATFORMS)

tools:
	scripts/install-tools.sh "$(TOOLS)"
