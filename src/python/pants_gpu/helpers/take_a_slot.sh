# Waits for one of N locks, if a named cache is mounted at .gpu-slots-N. Every step starts with
# this, and named caches are in no key, so the limit changes none.

for slots in .gpu-slots-*; do
  try=0
  while [ -d "$slots" ]; do
    exec 9>"$slots/$((try % ${slots##*-}))"
    PATH=/usr/bin:/bin flock -w "0.$((try >= ${slots##*-}))" 9 && break
    [ $? = 1 ] || exit
    try=$((try + 1))
  done
done
