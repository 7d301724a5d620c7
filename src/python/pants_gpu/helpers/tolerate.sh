# Runs the script $1 and prints what it says. A failure counts as success if that holds the text $0.

said=$(eval "$1" 2>&1)
status=$?
printf '%s\n' "$said"
case $said in *"$0"*) exit 0 ;; esac
exit $status
