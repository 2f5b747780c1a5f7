# shellcheck shell=bash
# Sourced in place of ci/cells/cache.sh by the set-up scripts that make a venv in the cache.

# shellcheck source=ci/cells/cache.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cells/cache.sh"

# fill_venv PYTHON FOLDER PIN...: a venv that is there is brought up to date in place.
fill_venv() {
    local python=$1 folder=$2
    shift 2
    [[ -x $folder/bin/python ]] || "$tools/uv" venv --quiet --clear --python "$python" "$folder"
    "$tools/uv" pip install --quiet --python "$folder/bin/python" "$@"
}
