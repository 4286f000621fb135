# shellcheck shell=bash
# Downloading Debian's packages without installing them, with an apt that keeps its state in ./apt.

# The last line that a step prints is the reason for its failure.
give_up() {
    echo "$*"
    exit 1
}

# To this apt, no package is installed.
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$APT_FOLDER/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$APT_FOLDER/lists" -o Dir::State::status=/dev/null \
        -o Dir::Cache="$APT_FOLDER" -o APT::Sandbox::User=root -o Acquire::Retries=3 \
        -o APT::Keep-Downloaded-Packages=true "${APT_OPTIONS[@]}" "$@"
}

# The one that this system has for Debian 12, or nothing.
debian_mirror() {
    # shellcheck disable=SC2016 # a field of apt's
    apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' 'Component: main' | sed -n 1p
}

# open_release deb|deb-src CODENAME [OPTION...]: points it at a release of Debian, on the system's own mirror.
open_release() {
    local mirror
    mirror=$(debian_mirror)
    [ -n "$mirror" ] || give_up "apt's sources name no mirror of Debian 12"
    APT_FOLDER=$PWD/apt APT_OPTIONS=("${@:3}")
    rm -rf apt
    mkdir -p apt/lists/partial apt/archives/partial
    echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >apt/sources.list
    private_apt update --error-on=any || give_up "the package list of Debian $2 could not be downloaded"
}

# unpack_downloads FOLDER
unpack_downloads() {
    local package
    rm -rf "$1"
    for package in apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$1"
    done
    rm -rf apt "${1:?}/etc"
    touch "$1/complete"
}
