# shellcheck shell=bash
# Shared by the scripts: the project's root, the Debian packages, and how to install them.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${ITTPROF_BUILD:-$root/build}
export ITTPROF_BUILD=$build

# Installs the packages of the named lists in scripts/packages.txt that are missing.
need_packages() {
    local list package missing=() sudo=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian: install the equivalents of '$*' in scripts/packages.txt yourself." >&2
        return
    fi
    for list in "$@"; do
        while read -r package; do
            [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
        done < <(awk -v list="$list" '$1 == list {for (i = 2; i <= NF; i++) print $i}' "$root/scripts/packages.txt")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing Debian packages${sudo[*]:+ with sudo}: ${missing[*]}" >&2
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
