# Sourced by the launchers, with $support set to this directory.
# `provision NAME` sets $provisioned to a directory in the user's cache that holds NAME's tools.
provision() {
  pins=$(cat "$support/provision.py" "$support/../3rdparty/locks/interpreters.toml" "$support/../3rdparty/python/$1.txt" | cksum)
  provisioned=${PANTS_GPU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pants-gpu}/$1-${pins%% *}
  [ -f "$provisioned/done" ] || python3 -I "$support/provision.py" "$1" "$provisioned" >&2
}
