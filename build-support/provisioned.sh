# Sourced by the launchers, with $support set to this directory.
# `provision NAME` sets $provisioned to a directory in the user's cache that holds NAME's tools.
# That directory is named by a hash of every pin, so changing any of them sets the tools up anew.
provision() {
  pins=$(cd "$support" && cat provision.py offline_bazel.py ../3rdparty/locks/*.toml ../3rdparty/python/*.txt | cksum)
  provisioned=${PANTS_GPU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pants-gpu}/$1-${pins%% *}
  [ -f "$provisioned/done" ] || python3 -I "$support/provision.py" "$1" "$provisioned" >&2
}
