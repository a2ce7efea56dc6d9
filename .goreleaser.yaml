# Build the packages into dist/ with: goreleaser release --snapshot --clean
version: 2
project_name: skillpm

builds:
  - env:
      - CGO_ENABLED=0
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w
      - -X github.com/skillpm/skillpm/internal/cli.releaseVersion={{ .Version }}
      - -X github.com/skillpm/skillpm/internal/cli.releaseCommit={{ .FullCommit }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, skills-lock.json.example, docs]

nfpms:
  - formats: [deb]
    description: A package manager for Agent Skills
    maintainer: The skillpm authors <authors@skillpm.invalid>
    license: MIT
    section: devel
    # Public repositories over HTTPS need no git, but every other source does.
    recommends: [git, ca-certificates]
    contents:
      - src: LICENSE
        dst: /usr/share/doc/skillpm/copyright

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# Nothing is published: the module has no public home.
release:
  disable: true
