#!/bin/sh
# Lists the commits since the last tag, oldest first, or all if there is no tag.
set -eu
tag=$(git describe --tags --abbrev=0 2>/dev/null) || tag=
git log --reverse --no-merges --format='%h %s' "${tag:+$tag..}HEAD"
