# shellcheck shell=bash
# Bare trees of Debian, in which a case runs commands as on a machine of their own.

# shellcheck source=build-aux/private-apt.sh
. "$SOURCE_DIR/build-aux/private-apt.sh"

# new_tree RELEASE FOLDER: the first of a release is made by debootstrap, and kept in the build folder.
new_tree() {
    local base=$BUILD_DIR/trees/$1
    [ "$(id -u)" = 0 ] || skip 'only root can make a tree'
    needs debootstrap
    mkdir -p "$BUILD_DIR/trees"
    exec 8>"$base.lock"
    flock 8
    if [ ! -f "$base.complete" ]; then
        rm -rf "$base"
        mkdir -p "$base"
        exits 0 debootstrap --variant=minbase "$1" "$base" "$(debian_mirror)"
        # The tree reaches the mirror in the way that this machine does.
        apt-config dump | grep -E '^Acquire::(Check-|https?::Proxy)' >"$base/etc/apt/apt.conf.d/99host" || :
        rm -f "$base"/var/cache/apt/archives/*.deb
        touch "$base.complete"
    fi
    exec 8>&-
    cp -a "$base" "$2"
    cp -L --remove-destination /etc/resolv.conf "$2/etc"
}

# within TREE COMMAND...: it sees the tree and, at their usual paths, the case's own files.
within() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -ec 'for folder in /proc /dev /sys; do mount --rbind $folder "$1$folder"; done
        mkdir -p "$1$0" && mount --bind "$0" "$1$0" && exec chroot "$@"' \
        "$SCRATCH" "$1" env -C "$PWD" -u CC -u CXX -u CFLAGS -u LDFLAGS -u MAKE DEBIAN_FRONTEND=noninteractive \
        PATH="${TREE_PATH:+$TREE_PATH:}/usr/local/bin:/usr/sbin:/usr/bin" "${@:2}"
}

# add_packages TREE PACKAGE...
add_packages() {
    exits 0 within "$1" apt-get update
    exits 0 within "$1" apt-get install -y --no-install-recommends "${@:2}"
}

# build_image CONTAINERFILE CONTEXT FOLDER: does what a container engine would, for the instructions
# that clcc's own file has. The last stage's tree ends up in the folder.
build_image() {
    local word rest tree from to
    while read -r word rest <&3; do
        case $word in
        FROM)
            tree=$3
            [[ $rest != *' AS '* ]] || tree=$3-${rest##* }
            rest=${rest#debian:}
            new_tree "${rest%% *}" "$tree"
            ;;
        RUN) exits 0 within "$tree" env -C / -u TMPDIR sh -c "$rest" ;;
        COPY)
            read -r from to <<<"${rest#--from=* }"
            if [[ $rest =~ ^--from=([a-z]+) ]]; then from=$3-${BASH_REMATCH[1]}$from; else from=$2/$from; fi
            mkdir -p "$tree$to"
            cp -a "$from/." "$tree$to"
            ;;
        *) fail "$1 has an instruction that this cannot follow: $word" ;;
        esac
    done 3< <(grep -vE '^(#|$)' "$1" | sed ':join; /\\$/ { N; s/\\\n//; b join }')
}
