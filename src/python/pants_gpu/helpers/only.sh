# Runs just one of the commands that nvcc would run, so that nvcc itself turns its flags into that
# tool's. $0 is a pattern for the command. The words of $1 take the place of its output file and
# of fatbinary's images. The rest is nvcc's command.

wanted=$0 own=$1; shift
all=$("$@" --dryrun --keep 2>&1) || { printf '%s\n' "$all" >&2; exit 1; }
set -f
IFS='
'
for line in $all; do
  case $line in '#$ '*) line=${line#'#$ '} ;; *) printf '%s\n' "$line" >&2; continue ;; esac
  case ${line%%=*} in *[!A-Z_]*) ;; *) export "$line"; continue ;; esac
  case $line in $wanted) ;; *) continue ;; esac
  eval "set -- $line"
  before=
  for word; do
    shift
    case $before,$word in -o,* | *,-o | *,--image3=*) ;; *) set -- "$@" "$word" ;; esac
    before=$word
  done
  eval "exec \"\$@\" $own"
done
echo "error: this release of nvcc runs no command like $wanted" >&2
exit 1
