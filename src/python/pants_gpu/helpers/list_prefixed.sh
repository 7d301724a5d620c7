# Prints each path that begins with one of the arguments.

for prefix; do
  for file in "$prefix"*; do
    if [ -e "$file" ]; then printf '%s\n' "$file"; fi
  done
done
