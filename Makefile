# The real servers and tools that `make tools` installs.
TOOLS ?= $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(TOOLS)/conda/bin:$(PATH)

.PHONY: build install test e2e fuzz lint tools

build:
	go build -o bin/lcm ./cmd/lcm

install:
	go install ./cmd/lcm

# Needs only Go.
test:
	go test ./...

# Needs the corpus (LCM_CORPUS) and the tools.
e2e: tools
	go test -tags e2e -count=1 -timeout 40m ./test/e2e

FUZZTIME ?= 20s
fuzz:
	set -e; grep -r --include='*_test.go' -o '^func Fuzz\w*' pkg | while IFS=': ' read -r file _ target; do \
	  go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) "./$$(dirname "$$file")"; done

lint: tools
	go vet -tags e2e ./...
	golangci-lint run --build-tags e2e ./...

tools:
	scripts/install-tools.sh $(TOOLS)
