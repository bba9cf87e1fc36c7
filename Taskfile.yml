# Without Task installed: go tool -modfile=tools/task.mod task <name>
version: "3"

tasks:
  run:
    desc: Run the sample shop on its own PostgreSQL
    cmd: go run ./cmd/shop {{.CLI_ARGS}}

  generate:
    desc: Regenerate the Go code of the templ components
    cmd: go tool templ generate

  lint:
    desc: Lint all code, tests too
    cmd: go tool -modfile=tools/golangci-lint.mod golangci-lint run {{.CLI_ARGS}}

  test:
    desc: Run the tests, which start their own PostgreSQL; for the slow ones too, add -- -tags slow
    cmd: go test ./... {{.CLI_ARGS}}

  bench:
    desc: Run every benchmark, which takes over an hour; to choose, add -- -bench Pages
    cmd: go test ./cmd/shop ./jobs -run '^$' -bench . -benchtime 1x -timeout 3h -p 1 {{.CLI_ARGS}}

  chaos:
    desc: Run the fault suite for at least 500 faults; to replay a seed, add -- -seed N
    cmd: go test -tags slow ./internal/testkit/chaos -v -count 1 -timeout 35m -faults 500 -seed 0 {{.CLI_ARGS}}

  dist:
    desc: Build release archives of the sample shop into dist; to choose, add TARGETS=linux-amd64
    vars:
      TARGETS: '{{.TARGETS | default "linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64"}}'
    cmds:
      - for: { var: TARGETS }
        cmd: |
          target={{.ITEM}} name=shop-{{.ITEM}}
          rm -rf dist/$name && mkdir -p dist/$name
          CGO_ENABLED=0 GOOS=${target%-*} GOARCH=${target#*-} go build -buildvcs=auto -trimpath -ldflags=-s -o dist/$name/ ./cmd/shop
          cp README.md dist/$name/
          tar -czf dist/$name.tar.gz -C dist $name
          rm -r dist/$name
