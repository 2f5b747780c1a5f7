# shellcheck shell=bash
# Sourced by the steps of qpkg's build farm, which take their settings from the environment:
#
#   QPKG_FARM_DESTINATION   where the registry lives: a folder, s3://BUCKET/PREFIX, or git:BRANCH of
#                           this repository's `origin`
#   QPKG_FARM_FINGERPRINT   the registry's, from `qpkg repo init`
#   QPKG_FARM_MATRIX        a matrix file, in place of qpkg's own (optional)
#   QPKG_KEY                the text of the online key, and QPKG_KEY_PASSWORD; only `publish` needs it
#   QPKG_BUILDER_KEY        the same for the key that signs archives, if that is another (optional)
set -euo pipefail

steps=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
destination=${QPKG_FARM_DESTINATION:-}
# A secret or variable that was pasted in may have brought a line end along.
destination=${destination//[$'\r\n']/}
fingerprint=${QPKG_FARM_FINGERPRINT:-}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

refuse() {
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 2
}

need_registry() {
    [[ $destination ]] || refuse 'the farm was not told where the registry lives' \
        'set QPKG_FARM_DESTINATION to a folder, s3://BUCKET/PREFIX or git:BRANCH'
    [[ $fingerprint ]] || refuse "the farm was not told the registry's fingerprint" \
        "set QPKG_FARM_FINGERPRINT to the one that \`qpkg repo init\` printed"
    [[ $destination != *://* || $destination == s3://* ]] ||
        refuse "the farm cannot write to $destination" \
            'for GitHub Pages, set QPKG_FARM_DESTINATION to git:gh-pages'
}

is_remote() {
    [[ $destination == git:* || $destination == s3://* ]]
}

# Sets `registry` to a folder that holds it. One that is the destination has its own lock.
open_registry() {
    need_registry
    registry=$destination
    if is_remote; then
        registry=$scratch/registry
        bash "$steps/restore" "$registry"
    elif [[ ! -f $registry/metadata/timestamp.json ]]; then
        refuse "there is no registry in $registry" "make it with \`qpkg repo init\`"
    fi
}

# copy FROM TO OPTION...: also one that has expired, since renewing it starts with a copy.
copy() {
    qpkg mirror --quiet --fingerprint "$fingerprint" --max-stale 36500 "$@" >/dev/null
}

# need_registry_in_fetched BRANCH
need_registry_in_fetched() {
    git cat-file -e FETCH_HEAD:metadata/1.root.json 2>/dev/null ||
        refuse "the branch $1 holds something other than a registry" \
            'set QPKG_FARM_DESTINATION to another git:BRANCH, and deploy the registry there'
}

# Signed bytes must not have their line ends changed.
git_exactly() {
    git -c core.autocrlf=false -c user.name='qpkg farm' -c user.email= "$@"
}
