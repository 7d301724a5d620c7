# Sourced by the launchers, with $support set to this directory.
# `provision NAME` sets $provisioned to a directory in the user's cache that holds NAME's tools.
provision() {
  own=../3rdparty/python/$1.txt
  [ "$1" != bazel ] || own="../3rdparty/locks/tools.toml offline_bazel.py"
  pins=$(cd "$support" && cat provision.py ../3rdparty/locks/interpreters.toml $own | cksum)
  provisioned=${PANTS_GPU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pants-gpu}/$1-${pins%% *}
  [ -f "$provisioned/done" ] || python3 -I "$support/provision.py" "$1" "$provisioned" >&2
}
