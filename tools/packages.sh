# Sourced by the scripts that need system packages. Only Linux needs any.

# install_packages REASON PACKAGE...: installs Debian packages, having said why.
install_packages() {
    local reason=$1 as_root=()
    shift
    if ! command -v apt-get >/dev/null; then
        echo "error: $reason. Install your system's equivalent of Debian's $*, and run this again." >&2
        exit 1
    fi
    echo "$reason. Installing $*." >&2
    [[ $EUID == 0 ]] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2 || echo "warning: some package lists could not be updated" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

has_library() {
    [[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p) == *"$1 "* ]]
}

has_vulkan_driver() {
    has_library libvulkan.so.1 || return 1
    [[ -n ${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-} ]] && return
    local folder
    for folder in /usr/share /usr/local/share /etc "${XDG_DATA_HOME:-${HOME:-}/.local/share}"; do
        compgen -G "$folder/vulkan/icd.d/*.json" >/dev/null && return
    done
    return 1
}

need_vulkan_driver() {
    [[ $OSTYPE != linux* ]] || has_vulkan_driver ||
        install_packages "There is no Vulkan driver, so lavapipe will draw on the CPU" mesa-vulkan-drivers libvulkan1
}

# The viewer's test types into a real window on a virtual display.
need_virtual_display() {
    [[ $OSTYPE == linux* ]] || return 0
    command -v Xvfb >/dev/null && command -v xdotool >/dev/null && has_library libxkbcommon-x11.so.0 &&
        has_library libXcursor.so.1 && has_library libXi.so.6 && has_library libX11-xcb.so.1 ||
        install_packages "The viewer's test needs a virtual display" \
            xvfb xdotool libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1
}
